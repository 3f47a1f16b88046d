// The tools of the built-in sources.
import type { ToolDeclarations } from './declaration.js';
import { kubernetesTools } from './kubernetes.js';
import { prometheusTools } from './prometheus.js';
import { runbooksTools } from './runbooks.js';

const TOOLS = { kubernetes: kubernetesTools, prometheus: prometheusTools, runbooks: runbooksTools };

export type SourceKind = keyof typeof TOOLS;
export type ToolsOf<Kind extends SourceKind> = (typeof TOOLS)[Kind];

export const SOURCE_KINDS = Object.keys(TOOLS) as SourceKind[];

export function isSourceKind(name: string): name is SourceKind {
  return Object.hasOwn(TOOLS, name);
}

export function toolsOf(kind: SourceKind): ToolDeclarations {
  return TOOLS[kind];
}

/** Of `server/tool`. Only the first slash divides, and with none the tool is empty. */
export function splitToolName(name: string): [server: string, tool: string] {
  const [server = '', ...rest] = name.split('/');
  return [server, rest.join('/')];
}
