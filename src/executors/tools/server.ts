import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { suggest } from '../../base/nearest.js';
import { messageOf } from '../../base/text.js';
import { CallError, type Destination } from '../../engine/executor.js';
import { splitToolName } from '../../pipeline/tools/index.js';
import { notSentError } from '../errors.js';
import type { ToolOutput, Urgency } from '../sources/source.js';

/** A built-in source adds its whole output, of which a model reads only the text. */
export type ToolResult = CallToolResult & { output?: ToolOutput & { source?: string } };

/** An MCP server, or a built-in source as it serves the alerts of one call. It throws only `CallError`s. */
export interface ToolServer {
  /** The config says that it cannot write. */
  readonly isReadOnly: boolean;
  /** Only of a built-in source. */
  readonly source?: {
    /** The place in the config of the entry that serves these alerts, if one does. */
    readonly path: string | null;
    /** With no alert to go by, whether it has any entry. */
    readonly isServing: boolean;
    /** Where a write would go. It throws if writes are refused for these alerts. */
    destination(): Promise<Destination>;
  };
  tools(signal: AbortSignal): Promise<Tool[]>;
  /** An error reply is a result. */
  call(name: string, input: Record<string, unknown>, signal: AbortSignal, urgency?: Urgency): Promise<ToolResult>;
}

/** What its server says of it. `destructiveHint` means nothing beside `readOnlyHint: true`. */
export function markOf({ annotations: { readOnlyHint, destructiveHint } = {} }: Tool): 'read' | 'write' | null {
  if (readOnlyHint) return 'read';
  return readOnlyHint === false || destructiveHint ? 'write' : null;
}

/** `name` is `server/tool`. Whatever goes wrong here, no tool was called. */
export async function findTool(server: ToolServer, name: string, signal: AbortSignal): Promise<Tool> {
  const tools = await server.tools(signal).catch((error: unknown) => {
    const isRetryable = !(error instanceof CallError) || error.failure.isRetryable;
    throw new CallError(messageOf(error), { isRetryable, notSent: true });
  });
  const [serverName, wanted] = splitToolName(name);
  const found = tools.find((tool) => tool.name === wanted);
  if (found) return found;
  const names = tools.map((tool) => tool.name);
  throw notSentError(`${serverName} has no tool "${wanted}"${suggest(wanted, names)}`);
}
