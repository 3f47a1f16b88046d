// When a test's alerts resolve or are silenced, and what the service would make of that.
import { type Alert, hasLabels, type Labels } from '../../alerts/alert.js';
import { fingerprintOf } from '../../alerts/fingerprint.js';
import type { Clock } from '../../base/clock.js';
import type { Decision, Intent, IntentDecision } from '../../engine/host.js';
import type { Ask } from '../../engine/in-memory.js';
import type { TestCase } from './load.js';

/** In seconds from the start; Infinity for never. */
interface Times {
  alert: Alert;
  silenced: number;
  /** When its sender says that it resolved, which it never does during a silence. */
  resolved: number;
  /** From when tocsin takes it to have stopped firing. */
  stopped: number;
}

const WITHDRAWN: Decision = { status: 'withdrawn', why: 'no_longer_firing' };

export class AlertTimeline {
  private readonly times: Times[];
  private readonly start: number;

  /** `canAsk`: the config has `alertmanager.url`, so tocsin can tell a silenced alert from one that has ended. */
  constructor(
    test: TestCase,
    alerts: readonly Alert[],
    private readonly canAsk: boolean,
    private readonly clock: Clock,
  ) {
    this.start = clock.now();
    const written = new Map(
      (test.alerts ?? [test.alert ?? []].flat()).map((each) => [fingerprintOf(each.labels), each]),
    );
    const scripted = alerts.map((alert) => {
      const first = (key: `${'resolves' | 'silenced'}_after_seconds`): number =>
        Math.min(test[key] ?? Infinity, written.get(alert.fingerprint)?.[key] ?? Infinity);
      return { alert, ends: first('resolves_after_seconds'), silenced: first('silenced_after_seconds') };
    });
    // A group of which nothing is left to report sends no body, so its last silence is not seen.
    const lastBody = Math.max(...scripted.map(({ ends, silenced }) => Math.min(ends, silenced)));
    this.times = scripted.map(({ alert, ends, silenced }) => {
      if (ends <= silenced) return { alert, silenced, resolved: ends, stopped: ends };
      const missed = silenced < lastBody ? silenced : Infinity;
      return { alert, silenced, resolved: Infinity, stopped: canAsk ? ends : missed };
    });
  }

  /** When the incident resolves. */
  get resolved(): number {
    return Math.max(...this.times.map(({ resolved }) => resolved));
  }

  /** Nothing of it fires that anybody would be called for. */
  get isQuiet(): boolean {
    return this.times.every(({ silenced, stopped }) =>
      this.hasPassed(this.canAsk ? Math.min(silenced, stopped) : stopped),
    );
  }

  get isResolved(): boolean {
    return this.hasPassed(this.resolved);
  }

  judge({ isUndo, whileFiring }: Intent): IntentDecision {
    const sets = whileFiring.length > 0 ? whileFiring : [{}];
    return !isUndo && sets.some((labels) => this.hasPassed(this.stopOf(labels))) ? 'no_longer_firing' : 'claimed';
  }

  /** Withdraws a request once its alerts have stopped. The incident's own resolve reaches it through the run. */
  whileFiring(ask: Ask): Ask {
    return async (request, signal) => {
      const stop = request.only_undoes ? Infinity : this.stopOf(request.while_firing ?? {});
      if (this.hasPassed(stop)) return WITHDRAWN;
      if (stop >= this.resolved) return ask(request, signal);
      const stopped = new Promise<Decision>((resolve) => {
        this.clock.after(this.start + stop * 1000 - this.clock.now(), () => resolve(WITHDRAWN));
      });
      return Promise.race([stopped, ask(request, signal)]);
    };
  }

  private stopOf(wanted: Labels): number {
    return Math.max(0, ...this.times.filter(({ alert }) => hasLabels(alert, wanted)).map(({ stopped }) => stopped));
  }

  private hasPassed(seconds: number): boolean {
    return this.start + seconds * 1000 <= this.clock.now();
  }
}
