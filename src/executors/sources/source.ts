// What a built-in source implements. Its tools are declared in pipeline/tools/, and its keys in config/sources/.
import type { z } from 'zod';
import type { SourceSettings } from '../../config/sources/index.js';
import type { TargetState, Undone } from '../../engine/executor.js';
import type { ToolDeclaration } from '../../pipeline/tools/declaration.js';
import type { SourceKind, ToolsOf } from '../../pipeline/tools/index.js';
import type { RemoteDeps } from '../remote/health.js';

/** What a call is for. It decides the call's place where a tool takes only so many at once. */
export interface Urgency {
  /** The run's severity; 0 is the most severe. */
  rank?: number;
  /** The step is skipped if the tool rejects with `NotServed`. */
  isOptional?: boolean;
  /** An `expect` judges the result, so it is worth more work to tell whether that is `inconclusive`. */
  isCheck?: boolean | undefined;
  undone?: Undone;
}

export interface ToolContext extends Urgency {
  /** Aborts on a timeout, a cancel or a shutdown. */
  signal: AbortSignal;
}

/** It is masked after the tool returns it. */
export interface ToolOutput {
  /** Plain JSON, for templates, `expect` and `tocsin tool --json`. The card shows `summary`, so keep it to a line or two. */
  data: { summary: string } & Record<string, unknown>;
  /** For a prompt and a terminal. */
  text: string;
  /** The log lines, events or figures that show the summary, the most telling first. A card shows the first three. */
  evidence?: string[];
}

/**
 * Gets input that its schema has passed. A write that surely changed nothing rejects with `notSentError` or `outage`;
 * any other failure of a write is an unknown outcome.
 */
export type ToolHandler<Tool> = Tool extends ToolDeclaration
  ? (input: z.output<Tool['input']>, context: ToolContext) => Promise<ToolOutput>
  : never;

/** One line of `tocsin doctor`. */
export type Access = { status: 'ok'; detail: string } | { status: 'warning' | 'failed'; detail: string; cure: string };

export interface Source<Kind extends SourceKind> {
  tools: { [Name in keyof ToolsOf<Kind>]: ToolHandler<ToolsOf<Kind>[Name]> };
  /** Changes nothing. `writeTools` are those that the config's agents and the pipelines name, such as `restart`. */
  checkAccess(needs: { writeTools: string[] }, signal: AbortSignal): Promise<Access[]>;
  /** Where its writes go, for an approval to show. It makes no request. */
  address?(): Promise<string>;
  /** How what this write would change stands now. `input` has passed the tool's schema. */
  targetState?(tool: string, input: unknown, isExact: boolean): Promise<TargetState>;
  close?(): Promise<unknown>;
}

/** For code that has checked a tool's name and input itself. */
export type AnySource = Omit<Source<SourceKind>, 'tools'> & {
  tools: Record<string, (input: unknown, context: ToolContext) => Promise<ToolOutput>>;
};

/** Called once for each entry of the config, on its first use. A credential that it reads goes to `deps.masker.add`. */
export type CreateSource<Kind extends SourceKind> = (settings: SourceSettings[Kind], deps: RemoteDeps) => Source<Kind>;
