// Judges a fault run by what the sender, the agents, the target and Slack saw. Only the statuses are tocsin's own word.
import { ONCALL } from './world.js';

const UNFINISHED = ['queued', 'running', 'waiting'];

/** The cases named in Slack, in a line that fits `pattern`. */
function namedIn(messages, pattern) {
  const lines = messages.flatMap(({ body }) => body.split('\n')).filter((line) => pattern.test(line));
  return new Set(lines.map((line) => /Case\d+/.exec(line)?.[0]));
}

export function escalationsIn(messages) {
  return namedIn(
    messages.filter(({ notified }) => notified.includes(ONCALL)),
    /Escalated|Failed/,
  );
}

const wasApproved = ({ approvedAt, resolvedAt }) => approvedAt !== null && resolvedAt === null;
const mayRestart = (each) => each.kind === 'fix' || (each.kind === 'ask' && wasApproved(each));

/** For each way to break a promise, who broke it. All are empty after a good run. */
export function check({ cases, messages, strangers, oddities }) {
  const escalated = escalationsIn(messages);
  const posted = namedIn(messages, /./);
  const where = (isBroken) => [...cases.values()].filter(isBroken).map(({ name }) => name);
  const needsPerson = (each) =>
    each.kind === 'doubt' ||
    (mayRestart(each) && each.restartedAt.length === 0) ||
    each.runs.some(({ status }) => status === 'escalated' || status === 'failed');
  return {
    'alert never acknowledged': where(({ receipts }) => receipts.length === 0),
    // Sent once more at the end, every alert of it must be known, in the incident that its receipt named.
    'acknowledged alert lost': where(
      ({ receipts, again, resolvedAt, incidents }) =>
        receipts.some(({ id, decision }) => decision !== 'ignored' && !incidents.includes(id)) ||
        (resolvedAt === null && again !== 'repeat'),
    ),
    'incident opened twice': where(
      ({ receipts, incidents, runs }) =>
        incidents.length > 1 || runs.length > 1 || receipts.filter(({ decision }) => decision === 'opened').length > 1,
    ),
    'run stuck': where(
      ({ kind, runs }) => kind !== 'unmatched' && runs.every(({ status }) => UNFINISHED.includes(status)),
    ),
    'escalation undelivered': where((each) => needsPerson(each) && !escalated.has(each.name)),
    'unmatched alert not posted': where(({ kind, name }) => kind === 'unmatched' && !posted.has(name)),
    'decision changed by a restart': where(({ bases }) => bases.size > 1),
    'side effect sent twice': where(({ restartedAt }) => restartedAt.length > 1),
    'side effect unapproved': where((each) =>
      each.restartedAt.some((at) => !mayRestart(each) || at < (each.approvedAt ?? 0)),
    ),
    'request without a token taken': strangers.filter((status) => status !== 401),
    'crash or unexpected error': oddities,
  };
}
