// Calls to agents that run elsewhere, where tocsin cannot see whether they only read.
import type { Pipeline, Target } from './types.js';
import { allEntries } from './walk.js';

export interface OutsideCall {
  step: string;
  executor: string;
  /** Null: a template or a variable names it. */
  agent: string | null;
  verifier: boolean;
}

export function isReadOnlyAgent(listed: readonly string[], agent: string | null): boolean {
  return listed.includes('*') || (agent !== null && listed.includes(agent));
}

/** The calls that are neither side effects nor known to only read. `readOnly` lists the agents by executor. */
export function listUndeclaredCalls(pipeline: Pipeline, readOnly: ReadonlyMap<string, string[]>): OutsideCall[] {
  const undeclared = (step: string, target: Target | null, verifier: boolean): OutsideCall[] => {
    if (target?.outside_agent === undefined) return [];
    const { executor, outside_agent: agent } = target;
    return isReadOnlyAgent(readOnly.get(executor) ?? [], agent) ? [] : [{ step, executor, agent, verifier }];
  };
  return [...allEntries(pipeline.steps)].flatMap((entry) =>
    entry.kind !== 'step' || entry.only_reads
      ? []
      : [
          ...undeclared(entry.name, entry.side_effect ? null : entry, false),
          ...undeclared(entry.name, entry.verifier, true),
        ],
  );
}
