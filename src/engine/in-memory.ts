// A run that belongs to no incident and is stored nowhere: the library's, `tocsin run`'s and `tocsin test`'s.
import { type Alert, hasLabels } from '../alerts/alert.js';
import { mostSevereFirst } from '../alerts/severity.js';
import type { Clock } from '../base/clock.js';
import { newId } from '../base/ids.js';
import { SteadyClock } from '../base/steady-clock.js';
import type { ApprovalRequest, Approvals, Decision, Ended, Host, Pass, RunInput } from './host.js';
import { type Judge, MemoryJournal } from './memory-journal.js';
import { startPass } from './pass.js';
import type { Pipeline } from '../pipeline/types.js';

/** Never rejects. The signal aborts when the request times out or is withdrawn, and the answer is then ignored. */
export type Ask = (request: ApprovalRequest, signal: AbortSignal) => Promise<Decision>;

type MadeUp = 'id' | 'incident_id' | 'started_at' | 'lead';
/** What it leaves out is made up. A past run's input has it all. */
export type Start = Omit<RunInput, MadeUp> & Partial<Pick<RunInput, MadeUp>>;

export function runInMemory(
  pipeline: Pipeline,
  start: Start,
  { ask, judge, ...host }: Omit<Host, 'journal' | 'approvals' | 'parkAfterMs'> & { ask: Ask; judge?: Judge },
): { input: RunInput; pass: Pass; ended: Promise<Ended> } {
  const alerts = mostSevereFirst(start.alerts);
  const clock = new SteadyClock(host.clock);
  const input = { id: newId(), incident_id: null, started_at: clock.now(), lead: 0, ...start, alerts };
  const pass: Pass = startPass(pipeline, input, {
    ...host,
    clock,
    journal: new MemoryJournal([], judge),
    approvals: new TimedApprovals(ask, host.clock, (key, decision) => pass.decide(key, decision)),
    parkAfterMs: Infinity,
  });
  const ended = pass.outcome.then((outcome) => {
    if (outcome.state !== 'ended') throw new Error(`internal error: an in-memory run was ${outcome.state}`);
    return outcome;
  });
  return { input, pass, ended };
}

/** Like the service, it asks nobody about a `while_firing` that none of the alerts has. */
export function whileFiring(alerts: readonly Alert[], ask: Ask): Ask {
  return async (request, signal) => {
    const { while_firing: wanted } = request;
    const fires = !wanted || alerts.some((alert) => hasLabels(alert, wanted));
    return fires ? ask(request, signal) : { status: 'withdrawn', why: 'no_longer_firing' };
  };
}

/** Keeps each request's deadline, and passes its answer or its expiry to `decide`. */
class TimedApprovals implements Approvals {
  private readonly open = new Map<string, () => void>();

  constructor(
    private readonly askPerson: Ask,
    private readonly clock: Clock,
    private readonly decide: (key: string, decision: Decision) => void,
  ) {}

  ask(request: ApprovalRequest): Promise<null> {
    const controller = new AbortController();
    const settle = (decision: Decision): void => {
      this.open.delete(request.key);
      cancelTimer();
      this.decide(request.key, decision);
    };
    const cancelTimer = this.clock.after(request.timeout_seconds * 1000, () => {
      settle({ status: 'expired' });
      controller.abort();
    });
    this.open.set(request.key, () => {
      cancelTimer();
      controller.abort();
    });
    void this.askPerson(request, controller.signal).then((decision) => controller.signal.aborted || settle(decision));
    return Promise.resolve(null);
  }

  withdraw(key: string): Promise<void> {
    this.open.get(key)?.();
    this.open.delete(key);
    return Promise.resolve();
  }
}
