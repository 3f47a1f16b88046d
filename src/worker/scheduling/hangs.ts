import type { Clock } from '../../base/clock.js';
import type { Log } from '../../base/log.js';
import { plural } from '../../base/text.js';
import type { Admission } from './admission.js';
import type { WaitingLine } from './line.js';

/** An agent may think for minutes, so one silent call is given longer than an executor that others wait for. */
const SILENT_WITH_WAITERS_MS = 30_000;
const SILENT_MS = 300_000;

/** Tells which executors take calls and do not answer them, and logs each change. */
export class HangWatch {
  private hanging = new Map<WaitingLine, string>();

  constructor(
    private readonly admission: Admission,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** What to tell a person, by executor. */
  current(): Map<string, string> {
    return new Map([...this.hanging].map(([line, detail]) => [line.executor, detail]));
  }

  check(): void {
    const before = this.hanging;
    this.hanging = new Map();
    for (const line of this.admission.lines.values()) {
      const symptom = this.symptomOf(line);
      const detail = `the ${line.name} executor hangs: ${String(symptom)}`;
      if (symptom) this.hanging.set(line, detail);
      if (symptom && !before.has(line)) this.log.warn(detail);
      if (!symptom && before.has(line)) this.log.info(`the ${line.name} executor no longer hangs`);
    }
  }

  private symptomOf(line: WaitingLine): string | null {
    const silence = (): number => this.clock.monotonic() - line.activeAt;
    if (!line.hasTimedOut && silence() < SILENT_WITH_WAITERS_MS) return null;
    let inFlight = 0;
    for (const admitted of line.calls) {
      const call = admitted.slot?.call;
      if (!call) continue;
      inFlight++;
      // An agent that uses its tools is at work, and a rate limit is an answer too.
      if (call.toolCallCount() > admitted.toolCalls || call.isRateLimited()) line.noteActivity(admitted);
      admitted.toolCalls = call.toolCallCount();
    }
    const seconds = Math.floor(silence() / 1000);
    if (line.hasTimedOut) return `a call timed out, and it has answered none for ${seconds} s`;
    const longest = this.admission.hasWaiters(line) ? SILENT_WITH_WAITERS_MS : SILENT_MS;
    return inFlight > 0 && silence() >= longest
      ? `it has ${plural(inFlight, 'call')}, and has answered none for ${seconds} s`
      : null;
  }
}
