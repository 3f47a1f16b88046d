// Judges a fault run by what the senders, the agents, the target, the pager and Slack saw. Only the lists of incidents
// and runs are tocsin's own word.
import { ONCALL } from './world.js';

const UNFINISHED = ['queued', 'running', 'waiting'];
/** How long tocsin gives Alertmanager to answer. */
const ALERTMANAGER_TIMEOUT_MS = 4000;
const COOLDOWN_MS = 600_000;
/** What a critical alert's deadline says. It must not pass for the escalation of a run. */
const UNATTENDED = 'It still fires after';

/** The cases named in these texts, in a line that fits `pattern`. */
function namedIn(texts, pattern) {
  const lines = texts.flatMap((text) => text.replaceAll(`\n${UNATTENDED}`, ` ${UNATTENDED}`).split('\n'));
  return new Set(lines.filter((line) => pattern.test(line)).map((line) => /Case\d+/.exec(line)?.[0]));
}

const RUN_ESCALATED = new RegExp(`^(?!.*${UNATTENDED}).*(?:Escalated|Failed)`);
const bodiesOf = (messages) => messages.map(({ body }) => body);
const mentioning = (messages) => messages.filter(({ notified }) => notified.includes(ONCALL));

export function escalationsIn(messages) {
  return namedIn(bodiesOf(mentioning(messages)), RUN_ESCALATED);
}

const fires = (each) => each.podsThatAre('firing', 'silenced').length > 0;
const isUnattended = ({ kind }) => kind === 'fix' || kind === 'share';
const isCooledDown = ({ ended_by }) => ended_by?.reason.includes('cooldown_seconds');

/** An alert fires that a run should act on. One that is silenced gets no run, but counts for a run that has begun. */
function isRestartDue(each) {
  const pods = [...each.podsThatAre('firing'), ...each.podsThatAre('silenced').filter((pod) => each.leads.has(pod))];
  if (each.kind === 'ask') return each.verdict === 'approve' && pods.length > 0;
  return isUnattended(each) && pods.length > 0;
}

/** Only a step's first refusal mentions people; the others need just be posted. */
function needsPerson(each) {
  if (each.kind === 'share' && each.runs.some(isCooledDown)) return false;
  return (
    each.kind === 'doubt' ||
    (isRestartDue(each) && each.restarts.length === 0) ||
    each.runs.some(({ status }) => status === 'escalated' || status === 'failed')
  );
}

/** A run that stopped because its own alert had ended is followed by one for the other alerts. */
function hasTooManyRuns({ runs, mostRuns, leads, ends }) {
  const stopped = runs.filter(({ status }) => status === 'stopped');
  const endedLeads = [...leads].filter((pod) => ends.has(pod));
  return runs.length > mostRuns + Math.min(stopped.length, endedLeads.length);
}

/** tocsin decides to send after the triage that the request names, and after its approval. */
function wasKnownToHaveEnded(each, { pod, at, triagedAt }, outages) {
  const end = each.ends.get(pod);
  const approvedAt = each.approvedAt.get(pod);
  if (!end || end.at > Math.max(triagedAt, approvedAt ?? 0)) return false;
  if (end.byResolve || approvedAt === undefined) return true;
  // What a person approved is sent if Alertmanager cannot answer.
  return at - approvedAt < ALERTMANAGER_TIMEOUT_MS && !outages.some(({ from, to }) => from < at && to > approvedAt);
}

function followsTooSoon(each, other) {
  const gap = each.restarts[0].at - other.restarts[0].at;
  return each !== other && each.labels.service === other.labels.service && gap >= 0 && gap < COOLDOWN_MS;
}

function wasCalledRecovered(each, resolvedInSlack) {
  if (fires(each) && !each.isOpen) return true;
  if (each.recoveredAt.some((at) => at < (each.overAt ?? Infinity))) return true;
  const wasSaid = resolvedInSlack.has(each.name) || each.receipts.some(({ decision }) => decision === 'resolved');
  return wasSaid && each.overAt === null;
}

/** For each way to break a promise, who broke it. All are empty after a good run. */
export function check({ cases, messages, strangers, oddities, alertmanagerOutages }) {
  const all = [...cases.values()];
  const escalated = escalationsIn(messages);
  const posted = namedIn(bodiesOf(messages), /./);
  const postedAsEscalated = namedIn(bodiesOf(messages), RUN_ESCALATED);
  // A digest has one line for an incident, so a refusal that calls nobody stands behind a message that does.
  const merged = namedIn(bodiesOf(mentioning(messages)), /Escalated.*\(\+\d+ more\)$/);
  const mentioned = namedIn(bodiesOf(mentioning(messages)), /Escalated|Failed|Approv|Rejected/);
  const everShown = messages.flatMap(({ body, earlier }) => [body, ...earlier]);
  const resolvedInSlack = namedIn(everShown, /Resolved|Expired/);
  const restarted = all.filter(({ kind, restarts }) => kind === 'share' && restarts.length > 0);
  const where = (isBroken) => all.filter(isBroken).map(({ name }) => name);
  return {
    'alert never acknowledged': where(({ receipts }) => receipts.length === 0),
    // Sent once more at the end, every alert that fires must be known, in the incident that its receipt named.
    'acknowledged alert lost': where(
      (each) =>
        each.receipts.some(({ id, decision }) => decision !== 'ignored' && !each.incidents.includes(id)) ||
        (each.podsThatAre('firing').length > 0 && each.again !== 'repeat'),
    ),
    'incident opened twice': where(
      (each) =>
        each.incidents.length > 1 ||
        hasTooManyRuns(each) ||
        each.receipts.filter(({ decision }) => decision === 'opened').length > 1,
    ),
    'run stuck': where(
      ({ kind, runs }) =>
        kind !== 'unmatched' && (runs.length === 0 || runs.some(({ status }) => UNFINISHED.includes(status))),
    ),
    'escalation undelivered': where(
      (each) =>
        (needsPerson(each) && !escalated.has(each.name)) ||
        (each.runs.some(isCooledDown) && !postedAsEscalated.has(each.name) && !merged.has(each.name)),
    ),
    'unmatched alert not posted': where(({ kind, name }) => kind === 'unmatched' && !posted.has(name)),
    'critical alert unmentioned': where(
      (each) =>
        each.labels.severity === 'critical' && each.podsThatAre('firing').length > 0 && !mentioned.has(each.name),
    ),
    'firing alert called recovered': where((each) => wasCalledRecovered(each, resolvedInSlack)),
    'decision changed by a restart': where(({ bases }) => [...bases.values()].some(({ size }) => size > 1)),
    'side effect sent twice': where(({ restarts }) => restarts.length > 1),
    'side effect unapproved': where((each) =>
      each.restarts.some(({ pod, at }) => !isUnattended(each) && at < (each.approvedAt.get(pod) ?? Infinity)),
    ),
    'side effect for an ended alert': where((each) =>
      each.restarts.some((restart) => wasKnownToHaveEnded(each, restart, alertmanagerOutages)),
    ),
    'side effect within a cooldown': restarted
      .filter((each) => restarted.some((other) => followsTooSoon(each, other)))
      .map(({ name }) => name),
    'request without a token taken': strangers.filter((status) => status !== 401),
    'crash or unexpected error': oddities,
  };
}
