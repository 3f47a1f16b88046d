import { extended } from '../base/values.js';
import type { Pipeline } from '../pipeline/types.js';
import type { Attempt } from './answers/reply.js';
import { costOfWork, isAnswer } from './cost/call-cost.js';
import { addCost, type Cost, dollars } from './cost/cost.js';
import { rounded, tokensOf } from './cost/prices.js';
import type { Usage } from './executor.js';
import type { Progress } from './result.js';

const COUNTS = ['input_tokens', 'output_tokens', 'cache_read_tokens', 'cache_write_tokens'] as const;

/** What is no positive number counts as 0. */
export function addUsage(total: Usage | undefined, more: Partial<Usage>): Usage {
  const sum: Usage = { input_tokens: 0, output_tokens: 0, ...total };
  for (const name of COUNTS) {
    const count = more[name] ?? 0;
    if (Number.isFinite(count) && count > 0) sum[name] = (sum[name] ?? 0) + count;
  }
  return sum;
}

/** The characters that a run keeps of one attempt. */
export interface KeptChars {
  answerChars?: number;
  toolChars?: number;
}

type Limits = Pick<Pipeline, 'max_tokens' | 'max_cost'>;

class Spent {
  tokens = 0;
  cost: Cost | undefined;
  /** The first model whose work had no price. A call that broke off and reported nothing is left to its retries. */
  private unpriced: string | undefined;

  add(attempt: Attempt): void {
    const cost = costOfWork(attempt);
    if (!cost) return;
    this.tokens += tokensOf(attempt.usage);
    this.cost = addCost(this.cost, cost);
    if (isAnswer(attempt) || tokensOf(attempt.usage) > 0) this.unpriced ??= cost.unpriced[0];
  }

  /** Null while it is within them. */
  reasonToEnd({ max_tokens, max_cost }: Limits): string | null {
    if (max_tokens !== null && this.tokens > max_tokens) return `the run has passed its budget of ${max_tokens} tokens`;
    if (max_cost === null) return null;
    if ((this.cost?.priced ?? 0) > max_cost) return `the run has passed its budget of ${dollars(max_cost)}`;
    if (this.unpriced === undefined) return null;
    return `the run cannot be held to its budget of ${dollars(max_cost)}, since a call is unpriced (${this.unpriced})`;
  }
}

/** What the run has spent, against its pipeline's `budget`, and how much text it keeps. */
export class Budget {
  /** The step whose call exceeded the budget. */
  exceededBy: string | null = null;
  answerChars = 0;
  toolChars = 0;
  /** Under `max_cost`, what each call in flight has cost so far. */
  readonly inFlight = new Set<() => number>();
  private total: Usage = { input_tokens: 0, output_tokens: 0 };
  private readonly byModel = new Map<string, Usage>();
  private readonly recorded = new Spent();
  /** With the calls whose answers are still on their way through the journal. */
  private readonly reserved = new Spent();

  constructor(private readonly limits: Limits) {}

  /** Why nothing more may start. Null while something may. */
  get reason(): string | null {
    return this.reserved.reasonToEnd(this.limits);
  }

  get isPassedInFlight(): boolean {
    const cost = [...this.inFlight].reduce((sum, soFar) => sum + soFar(), this.reserved.cost?.priced ?? 0);
    return rounded(cost) > (this.limits.max_cost ?? Infinity);
  }

  /** Counts at once, so that the next call in line for the same slot does not start. */
  reserve(attempt: Attempt): void {
    this.answerChars += attempt.answerChars ?? 0;
    this.toolChars += attempt.toolChars ?? 0;
    this.reserved.add(attempt);
  }

  record(step: string, attempt: Attempt, wasReserved: boolean): void {
    const { usage, model = 'unknown' } = attempt;
    if (!wasReserved) this.reserve(attempt);
    this.recorded.add(attempt);
    if (this.recorded.reasonToEnd(this.limits)) this.exceededBy ??= step;
    if (!usage) return;
    this.total = addUsage(this.total, usage);
    this.byModel.set(model, addUsage(this.byModel.get(model), usage));
  }

  spent(): Pick<Progress, 'usage' | 'cost'> {
    const { cost } = this.recorded;
    return { usage: extended(this.total, { by_model: Object.fromEntries(this.byModel) }), ...(cost && { cost }) };
  }
}
