import { keptPreviousOf } from '../../pipeline/step-names.js';
import type { Use } from '../../pipeline/types.js';
import type { Scope } from '../scope.js';
import type { Verdict } from '../verdict.js';
import { runSequence } from './sequence.js';

/** Its steps run as if they were written in its place. Its output is their last good one. */
export async function runUse(use: Use, scope: Scope): Promise<Verdict> {
  const { outputs } = scope;
  const before = outputs.latest;
  if (use.keeps_previous) outputs.set(keptPreviousOf(use), 'completed', outputs.previous);
  const verdict = await runSequence(use.steps, scope);
  return outputs.latest === before ? verdict : { ...verdict, output: outputs.latest };
}
