// A case is one group of alerts, which should become one incident: what is true of it, and what was seen of it.
import { firing, group, resolved } from '../support/alerts.js';
import { TEAMS } from './pipelines.js';

export const PODS = ['pod-0', 'pod-1', 'pod-2', 'pod-3', 'pod-4'];

export class Case {
  /** By pod: `firing`, `silenced` or `ended`. */
  states = new Map();
  /** By pod: `{ at, byResolve }`, from when tocsin could know that its alert had ended. */
  ends = new Map();
  /** When, for the first time, none of its alerts fired any more. */
  overAt = null;
  /** One, and one more for each body that may bring news. */
  mostRuns = 1;
  /** While a fault is under way, triage or else the approver waits for it: see `pause`. */
  hold = null;

  firedAt = performance.now();
  receipts = [];
  /** By run: the answers and pipeline versions that its later steps built on. */
  bases = new Map();
  /** The pods that its runs were about. */
  leads = new Set();
  /** By pod. */
  approvedAt = new Map();
  /** What its approvers were told, which a broken promise is printed with. */
  answers = [];
  /** Its requests that tocsin still held as undecided at the end, which tells a lost decision from a stuck run. */
  undecided = [];
  /** `{ pod, at, triagedAt }` */
  restarts = [];
  /** When the pager was told that it had resolved. */
  recoveredAt = [];
  again = null;

  /** `isOwn` is whether it comes from the Alertmanager whose API tocsin can ask. */
  constructor(number, dice, { kind, isOwn = dice.chance(0.5), verdict = 'approve', labels = {}, fault = null }) {
    const [name, severity] = [`Case${number}`, dice.chance(0.15) ? 'critical' : 'warning'];
    Object.assign(this, { name, kind, isOwn, verdict, fault, hasTwin: dice.chance(0.3) });
    this.labels = { alertname: name, kind, team: dice.pick(TEAMS), severity, ...labels };
    this.startsAt = new Date(Date.now() - 60_000).toISOString();
  }

  labelsOf(pod) {
    return { ...this.labels, pod };
  }

  podsThatAre(...states) {
    return [...this.states].filter(([, state]) => states.includes(state)).map(([pod]) => pod);
  }

  /** As Alertmanager would send it now: silenced alerts are left out, and `ended` are those that it has yet to report. */
  body(ended = [], firingPods = this.podsThatAre('firing')) {
    const { startsAt } = this;
    return group(this.name, [
      ...firingPods.map((pod) => firing(this.labelsOf(pod), { startsAt })),
      ...ended.map((pod) => resolved(this.labelsOf(pod), { startsAt, endsAt: new Date().toISOString() })),
    ]);
  }

  /** The run for `pod` has come to the last point before its side effect. */
  async pause(pod) {
    this.hold?.reached(pod);
    await this.hold?.released;
  }

  buildsOn(run, basis) {
    this.bases.set(run, (this.bases.get(run) ?? new Set()).add(basis));
  }
}
