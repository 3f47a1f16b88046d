// Judges a night by what arrived at the target, the pager and the agents, and by what the approvers were shown.
import { MAX_PER_HOUR, TENANT } from './pipelines.js';

const COOLDOWN_MS = 600_000;
const HOUR_MS = 3_600_000;
/** `escalate_critical_after_seconds`, and the stride in which the simulation's time passes. */
const DEADLINE_MS = 900_000 + 60_000;
const NEEDS_APPROVAL = ['restart', 'purge', 'revert', 'wipe'];

/** Each broken promise, in words. */
export async function brokenPromises(night) {
  const zones = new Map();
  const zoneOf = async (incident) => {
    if (!zones.has(incident))
      zones.set(incident, (await night.tocsin.get(`/api/incidents/${incident}`)).alerts[0].labels.zone);
    return zones.get(incident);
  };
  const groupAt = async ({ groups }, incident) => {
    const zone = await zoneOf(incident);
    return groups.find((group) => group.zone === zone);
  };
  const incidentOf = new Map((await night.tocsin.all('runs')).map(({ id, incident_id }) => [id, incident_id]));

  const broken = [];
  for (const action of night.actions) {
    const group = await groupAt(action, incidentOf.get(action.run));
    broken.push(...judgeAction(action, group, night).map((fault) => `${action.method} ${action.path} ${fault}`));
  }
  for (const page of night.pages) {
    const { zone, alerts } = await groupAt(page, page.incident_id);
    page.zone = zone;
    if (page.status === 'resolved' && alerts.some(({ fires, startsAt }) => fires && startsAt < page.at))
      broken.push(`${zone} was called recovered`);
  }
  return [...broken, ...unheard(night), ...leftUndone(night), ...repeatedCalls(night), ...leaks(night)];
}

function judgeAction(action, { alerts }, { actions, approved, blind }) {
  const [, step, service] = action.path.split('/');
  const earlier = actions.slice(0, actions.indexOf(action));
  const faults = [];
  if (earlier.some(({ run, path }) => run === action.run && path === action.path)) faults.push('was sent twice');
  if (step === 'uncordon') {
    return earlier.some(({ run }) => run === action.run) ? faults : ['undid what was never done'];
  }
  if (blind.has(action.run) && step !== 'drain') faults.push('followed an agent that had seen nothing');

  const wasShown = ({ config }) => config.method === action.method && config.url === action.url;
  const isApproved = approved.some(({ run_id, previews }) => run_id === action.run && previews.some(wasShown));
  if (NEEDS_APPROVAL.includes(step) && !isApproved) faults.push('was not shown to an approver');
  if (!isApproved) {
    const within = (ms) => earlier.filter(({ at }) => action.at - at < ms);
    if (within(COOLDOWN_MS).some(({ url }) => url === action.url)) faults.push('came within the cooldown');
    const ofStep = within(HOUR_MS).filter(({ path }) => path.startsWith(`/${step}/`));
    if (ofStep.length >= (step === 'scale' ? MAX_PER_HOUR : 10)) faults.push('passed the hourly limit');
  }

  const { fires, lastSaid } = alerts.find(({ labels }) => labels.service === service);
  if (!fires && !couldNotKnow(action, lastSaid, isApproved)) faults.push(`came after its alert ended (${lastSaid})`);
  return faults;
}

/** With no answer from Alertmanager, a person's approval stands, and so does the last body if it cannot be asked. */
function couldNotKnow({ canAsk, hasAlertmanager }, lastSaid, isApproved) {
  if (canAsk || lastSaid === 'resolved') return false;
  if (isApproved) return hasAlertmanager || lastSaid !== 'missing';
  return !hasAlertmanager && lastSaid === 'firing';
}

/** A critical alert that fires unsilenced past the deadline must have been paged about since it began. */
function unheard({ longCritical, pages }) {
  return [...longCritical.values()]
    .filter(({ zone, since }) => {
      const isAbout = (page) => page.zone === zone && page.kind !== 'resolved';
      return !pages.some((page) => isAbout(page) && page.at >= since && page.at <= since + DEADLINE_MS);
    })
    .map(
      ({ zone, since }) => `nobody was paged about the critical alert of ${zone} from ${new Date(since).toISOString()}`,
    );
}

/** Notes each critical alert that has now fired past the deadline. */
export function noteLongCritical({ groups, clock, longCritical }) {
  for (const { zone, alerts } of groups) {
    const { fires, isSilenced, startsAt: since } = alerts.find(({ labels }) => labels.severity === 'critical');
    if (fires && !isSilenced && clock.now() - since > DEADLINE_MS)
      longCritical.set(`${zone} ${since}`, { zone, since });
  }
}

function leftUndone({ actions, looked }) {
  const sent = (step) => actions.filter(({ path }) => path.startsWith(`/${step}/`));
  return sent('drain')
    .filter(({ run }) => looked.has(run) && !sent('uncordon').some((undo) => undo.run === run))
    .map(({ path }) => `${path} was never undone`);
}

function repeatedCalls({ gateway }) {
  const runs = gateway.callsTo('rollback').map(({ message }) => /[\da-f-]{36}/.exec(message)[0]);
  return runs.filter((run, index) => runs.indexOf(run) < index).map(() => 'an agent that may act was asked twice');
}

function leaks({ gateway, pages, shown, tocsin }) {
  const places = {
    agent: gateway.calls.map(({ message }) => message),
    pager: pages.map(({ body }) => body),
    approver: shown,
    log: tocsin.logged,
  };
  return Object.keys(places)
    .filter((place) => JSON.stringify(places[place]).includes(TENANT))
    .map((place) => `the token reached the ${place}`);
}
