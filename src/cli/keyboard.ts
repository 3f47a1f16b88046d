import { openSync } from 'node:fs';
import { createInterface, type Interface } from 'node:readline';
import { ReadStream } from 'node:tty';
import { sleep, systemClock } from '../base/clock.js';
import type { ProgressDisplay } from './progress.js';

/** Null: it could not be asked, or was withdrawn. */
type Reply = 'yes' | 'no' | null;

// What is typed in these pauses was meant for no question, or for the one before, and is dropped.
const PAUSE_MS = 200;
const PAUSE_AFTER_WITHDRAWAL_MS = 2000;

/** Puts yes-or-no questions to the person at the terminal, one at a time. */
export class Keyboard {
  private lines: Interface | undefined;
  private isGone: boolean;
  private queue: Promise<unknown> = Promise.resolve();
  private pauseMs = PAUSE_MS;

  /** `alertWasPiped`: stdin is spent, so the terminal is opened by itself. */
  constructor(
    private readonly progress: ProgressDisplay,
    private readonly alertWasPiped: boolean,
  ) {
    this.isGone = !process.stderr.isTTY || !(alertWasPiped || process.stdin.isTTY);
  }

  ask(text: string, question: string, signal: AbortSignal): Promise<Reply> {
    const asking = this.queue.then(async () => {
      const lines = this.open();
      if (lines) await sleep(systemClock, this.pauseMs, signal);
      return lines && !this.isGone && !signal.aborted ? this.listen(lines, text, `${question} [y/N] `, signal) : null;
    });
    this.queue = asking;
    return asking;
  }

  private open(): Interface | undefined {
    if (this.isGone) return undefined;
    try {
      // The terminal's own line editing is kept, and with it Ctrl-C as a signal.
      this.lines ??= createInterface({
        input: this.alertWasPiped ? new ReadStream(openSync('/dev/tty', 'r')) : process.stdin,
        terminal: false,
      })
        .on('close', () => (this.isGone = true))
        .on('error', () => this.lines?.close());
    } catch {
      this.isGone = true;
    }
    return this.lines;
  }

  private listen(lines: Interface, text: string, question: string, signal: AbortSignal): Promise<Reply> {
    return new Promise((resolve) => {
      const finish = (reply: Reply, closing: string): void => {
        lines.off('line', onLine).off('close', onClose);
        signal.removeEventListener('abort', onAbort);
        this.pauseMs = reply ? PAUSE_MS : PAUSE_AFTER_WITHDRAWAL_MS;
        this.progress.release(closing);
        resolve(reply);
      };
      const onLine = (line: string): void => {
        if (/^\s*y(?:es)?\s*$/i.test(line)) finish('yes', '\n');
        else if (/^\s*(?:no?)?\s*$/i.test(line)) finish('no', '\n');
        else process.stderr.write(question);
      };
      const onClose = (): void => finish(null, '\n');
      const onAbort = (): void => finish(null, '\nThat question is withdrawn.\n\n');
      lines.on('line', onLine).on('close', onClose);
      signal.addEventListener('abort', onAbort);
      this.progress.hold(`\n${text}\n${question}`);
    });
  }
}
