// What an attempt cost. The amount is journaled with it, so later prices change neither a cost nor a decision.
import type { Attempt } from '../answers/reply.js';
import type { Executor, Work } from '../executor.js';
import { type Cost, costOfCall } from './cost.js';
import { priceOf, type Prices, tokensOf } from './prices.js';

const LONGEST_NAME = 200;

/** Undefined if nothing says that a model was asked. */
export function priceAttempt(attempt: Attempt, work: Work, executor: Executor, prices: Prices = {}): Work['cost'] {
  if (work.cost !== undefined) return work.cost;
  const wasAsked = executor.isAgent ? tokensOf(attempt.usage) > 0 || mayHaveAsked(attempt, executor) : attempt.usage;
  return wasAsked ? priceOf(prices, work.model, attempt.usage) : undefined;
}

/** A gateway counts tokens only in its last frame, so one that breaks off may have spent any amount. */
function mayHaveAsked(attempt: Attempt, { outside }: Executor): boolean {
  if (isAnswer(attempt) || attempt.toolCalls) return true;
  return outside !== undefined && !attempt.usage && !(attempt.is === 'error' && attempt.notSent);
}

export const isAnswer = ({ is }: Attempt): boolean => is === 'output' || is === 'invalid';

/** Tokens with no `cost` beside them were journaled before there were prices. */
export function costOfWork({ cost, model = 'unknown', usage }: Work): Cost | undefined {
  if (typeof cost === 'number') return costOfCall(cost);
  const name = model.slice(0, LONGEST_NAME);
  if (tokensOf(usage) > 0) return costOfCall(null, name);
  return cost === null ? costOfCall(null, `${name}: no tokens reported`) : undefined;
}
