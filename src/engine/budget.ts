import type { Usage, Work } from './executor.js';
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

const tokensOf = (usage: Usage): number => usage.input_tokens + usage.output_tokens;

/** The characters that a run keeps of one attempt. */
export interface KeptChars {
  answerChars?: number;
  toolChars?: number;
}

/** What the run has spent, against `budget.max_tokens`, and how much text it keeps. */
export class Budget {
  /** The step whose call exceeded the budget. */
  exceededBy: string | null = null;
  answerChars = 0;
  toolChars = 0;
  private total: Usage = { input_tokens: 0, output_tokens: 0 };
  private readonly byModel = new Map<string, Usage>();
  /** Spent by calls whose answers are still on their way through the journal. */
  private unrecorded = 0;

  constructor(private readonly maxTokens: number | null) {}

  get isSpent(): boolean {
    return this.maxTokens !== null && tokensOf(this.total) + this.unrecorded > this.maxTokens;
  }

  get reason(): string {
    return `the run has passed its budget of ${this.maxTokens ?? 0} tokens`;
  }

  /** Counts at once, so that the next call in line for the same slot does not start. */
  reserve(attempt: Work & KeptChars): void {
    this.keep(attempt);
    if (attempt.usage) this.unrecorded += tokensOf(attempt.usage);
  }

  record(step: string, attempt: Work & KeptChars, wasReserved: boolean): void {
    const { usage, model = 'unknown' } = attempt;
    if (!wasReserved) this.keep(attempt);
    if (!usage) return;
    if (wasReserved) this.unrecorded -= tokensOf(usage);
    this.total = addUsage(this.total, usage);
    this.byModel.set(model, addUsage(this.byModel.get(model), usage));
    if (this.maxTokens !== null && tokensOf(this.total) > this.maxTokens) this.exceededBy ??= step;
  }

  usage(): Progress['usage'] {
    return { ...this.total, by_model: Object.fromEntries(this.byModel) };
  }

  private keep({ answerChars = 0, toolChars = 0 }: KeptChars): void {
    this.answerChars += answerChars;
    this.toolChars += toolChars;
  }
}
