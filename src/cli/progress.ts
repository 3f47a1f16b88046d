// What `tocsin run` shows on stderr while it runs: on a terminal, each step as it ends and a line for those in flight.
import type { Log } from '../base/log.js';
import type { Masker } from '../base/masker.js';
import { briefCost } from '../engine/cost/cost.js';
import type { Observer } from '../engine/host.js';
import { itemName } from '../engine/item-name.js';
import type { StepResult, StepStatus } from '../engine/result.js';
import { brief, score } from '../base/lines.js';
import { printValue } from '../pipeline/template/index.js';
import { type Paint, painter, safe, type Style } from './terminal.js';

const CLEAR_LINE = '\r\x1b[K';
/** A line that wrapped could not be cleared. */
const unwrapped = (text: string): string => `\x1b[?7l${text}\x1b[?7h`;
const COLOURS: Partial<Record<StepStatus, Style>> = {
  completed: 'green',
  escalated: 'yellow',
  aborted: 'red',
  failed: 'red',
};

export function stepLine(step: Readonly<StepResult>, paint: Paint): string {
  const { status, confidence, confidence_threshold: threshold, output, error, attempts, item } = step;
  const facts = [
    item !== undefined && itemName(item, 60),
    confidence !== null && score(confidence, threshold) + (threshold === null ? '' : ` against ${threshold}`),
    attempts > 1 && `${attempts} attempts`,
    step.cost && briefCost(step.cost),
    step.cut_short && `cut short: ${brief(step.cut_short.join('; '), 300)}`,
  ].filter(Boolean);
  const finding = step.kind === 'step' || error ? brief(error ?? printValue(output?.summary), 300) : '';
  const text = `${step.step}${facts.length > 0 ? ` (${facts.join(', ')})` : ''}${finding && `: ${finding}`}`;
  return `${paint(COLOURS[status] ?? 'dim', status.padEnd(9))} ${safe(text)}`;
}

export class ProgressDisplay implements Observer {
  /** For what a person should know even when there is no terminal. */
  readonly log: Log;
  private readonly paint = painter(process.stderr);
  private readonly isLive = process.stderr.isTTY && process.env.TERM !== 'dumb';
  private readonly inFlight = new Set<string>();
  private readonly startedAt = performance.now();
  private readonly ticker = setInterval(() => this.write(''), 1000);
  /** Output that is kept back while a question is open, so that it does not overwrite it. */
  private held: string | null = null;

  constructor(masker: Masker) {
    const warn = (message: string): void =>
      this.write(`${this.paint('yellow', 'Note:')} ${safe(brief(masker.text(message), 2000))}\n`);
    this.log = { debug: () => undefined, info: () => undefined, warn, error: warn };
  }

  stepStarted({ kind, step }: Readonly<StepResult>): void {
    if (kind !== 'step') return;
    this.inFlight.add(step);
    this.write('');
  }

  stepFinished(step: Readonly<StepResult>): void {
    this.inFlight.delete(step.step);
    if (process.stderr.isTTY) this.write(`${stepLine(step, this.paint)}\n`);
  }

  /** Shows the text, and nothing after it until `release`. */
  hold(text: string): void {
    process.stderr.write((this.isLive ? CLEAR_LINE : '') + text);
    this.held = '';
  }

  release(text: string): void {
    const held = this.held ?? '';
    this.held = null;
    process.stderr.write(text);
    this.write(held);
  }

  close(): void {
    clearInterval(this.ticker);
    this.inFlight.clear();
    this.write('');
  }

  private write(text: string): void {
    if (this.held !== null) this.held += text;
    else if (this.isLive) process.stderr.write(CLEAR_LINE + text + this.status());
    else if (text) process.stderr.write(text);
  }

  private status(): string {
    if (this.inFlight.size === 0) return '';
    const seconds = Math.floor((performance.now() - this.startedAt) / 1000);
    return unwrapped(this.paint('dim', `${seconds} s, running ${safe(brief([...this.inFlight].join(', '), 300))}`));
  }
}
