// What a button does, and what its clicker is told.
import { z } from 'zod';
import { personName } from '../../../base/lines.js';
import { decideApproval } from '../../../incidents/approvals/decide.js';
import { countPeople } from '../../../config/approvers.js';
import { uncountedNote } from '../../../incidents/approvals/quorum.js';
import { messageOf, plural } from '../../../base/text.js';
import { keyOf } from '../../../base/hash.js';
import { own } from '../../../base/values.js';
import { acknowledge, pipelineToRerun, requireOpen, rerun } from '../../../incidents/actions.js';
import { amendAudit, audited, type AuditedRequest } from '../../../incidents/audit/audited.js';
import { silence } from '../../../incidents/alertmanager/silence.js';
import { closeByHand } from '../../../incidents/close-by-hand.js';
import { markRun } from '../../../incidents/marks/mark.js';
import { authorize, chatPerson, type Person } from '../../../incidents/people.js';
import { found, Refusal } from '../../../incidents/refusal.js';
import { addNote } from '../../../incidents/remarks/notes.js';
import type { Service } from '../../../incidents/service.js';
import { findIncident } from '../../../store/queries/incidents.js';
import { readSetting } from '../../../store/queries/settings.js';
import { StoreUnavailable } from '../../../store/store.js';
import { nameInOutage } from '../../text/outages.js';
import type { SlackDeps } from './deps.js';
import { type Dialog, DIALOGS, dialogView } from './dialogs.js';
import { acknowledgeCard } from '../../../incidents/outages/acknowledge.js';
import { sharedOutage } from '../../../incidents/outages/listing.js';

export const slackId = z.string().regex(/^[\w.-]{1,100}$/);

export const clickSchema = z.object({
  user: z.object({ id: slackId, team_id: z.string().nullish() }),
  team: z.object({ id: z.string() }).nullish(),
  enterprise: z.object({ id: z.string() }).nullish(),
  channel: z.object({ id: z.string() }).nullish(),
  container: z.object({ channel_id: z.string().nullish() }).nullish(),
  message: z.object({ ts: z.string().nullish(), thread_ts: z.string().nullish() }).nullish(),
  response_url: z.string().nullish(),
  trigger_id: z.string().nullish(),
  actions: z.tuple(
    [z.object({ action_id: z.string(), value: slackId.catch(''), action_ts: z.string().nullish() })],
    z.unknown(),
  ),
  /** What was typed into the dialog. */
  typed: z.string().nullish(),
});

export type Click = z.output<typeof clickSchema>;

/** Never rejects: whatever happened, there is an answer. It is null where a dialog has opened. */
export async function handleClick(deps: SlackDeps, click: Click, signal: AbortSignal): Promise<string | null> {
  const { service } = deps;
  const fields = { user: click.user.id, action: click.actions[0].action_id.slice(0, 40), id: click.actions[0].value };
  const dialog = own(DIALOGS, fields.action);
  try {
    return await audited(service, requestOf(click), (service) =>
      dialog ? openDialog({ ...deps, service }, dialog, click, signal) : act(service, click),
    );
  } catch (error) {
    if (error instanceof Refusal) {
      service.log.info('a click was refused', { ...fields, reason: error.message });
      return `Nothing was changed: ${error.message}.`;
    }
    service.log.error('a click could not be handled', { ...fields, error: messageOf(error) });
    const cause =
      error instanceof StoreUnavailable ? 'tocsin cannot reach its database' : 'Something went wrong in tocsin';
    return `${cause}, so your click may not have counted. Please try again in a moment.`;
  }
}

const MARKING = /^(?:right|wrong|cause)$/;

/** The audit log names a button, and the dialog that it opens, as it does the API's route. */
function requestOf({ user, actions: [{ action_id, value }] }: Click): AuditedRequest {
  const action = action_id
    .replace(/_given$/, '')
    .replace(MARKING, 'mark')
    .replace(/^hint$/, 'rerun');
  return { who: user.id, via: 'slack', action, subject: value.split('.')[0], onlyIfItWrites: true };
}

/** Without this, the clicker would believe that the work has started. */
async function pauseNote({ store }: Service): Promise<string> {
  // The click is already stored, so a failure of this read must not be reported as the click's.
  const paused = await readSetting(store, 'paused').catch(() => null);
  return paused
    ? ` But ${personName(paused.by)} has paused tocsin, so nothing will happen until someone resumes it.`
    : '';
}

export function personOf(
  { config }: Service,
  { user, team, enterprise }: Pick<Click, 'user' | 'team' | 'enterprise'>,
): Person {
  // In a Slack Connect channel `team` is still ours, so only the user's own team shows an outsider.
  const isGuest = Boolean(user.team_id && team && user.team_id !== team.id);
  // In an Enterprise Grid a colleague from another workspace looks the same, so there the approvers list decides.
  if (isGuest && !enterprise) throw new Refusal('forbidden', 'you are not a member of this workspace');
  return { ...chatPerson(config, user.id), isGuest };
}

/** It checks all that it can first, since nobody should type only to be refused. */
async function openDialog(
  { service, api }: SlackDeps,
  dialog: Dialog,
  click: Click,
  signal: AbortSignal,
): Promise<null> {
  const { needs } = dialog;
  const id = needs === 'mark' ? undefined : click.actions[0].value;
  await authorize(service, personOf(service, click), needs, id);
  const incident = id === undefined ? null : found(await findIncident(service.store, { id }), `incident ${id}`);
  if (incident && needs === 'close') requireOpen(incident);
  if (incident && needs === 'rerun') pipelineToRerun(service, incident);
  const outage = incident && (await sharedOutage(service.store, incident));
  const about = outage ? service.masker.text(nameInOutage(incident, outage)) : undefined;
  await api
    .call('views.open', { trigger_id: click.trigger_id, view: dialogView(dialog, click, about) }, signal)
    .catch((error: unknown) => {
      // The click was delivered twice, and the first has opened it.
      if (messageOf(error) === 'exchanged_trigger_id') return;
      throw new Refusal('upstream', `Slack did not open the dialog (${messageOf(error)}); please try again`);
    });
  return null;
}

async function mark(service: Service, { actions: [button], typed: cause }: Click, person: Person): Promise<string> {
  const [runId = '', key = ''] = button.value.split('.');
  const verdict = button.action_id === 'right' ? 'right' : 'wrong';
  const at = Number(button.action_ts ?? NaN);
  const click = Number.isFinite(at) ? { at, button: button.action_id } : undefined;
  amendAudit(service, { details: { verdict, cause } });
  const { marks, is_right } = await markRun(service, runId, { verdict, key, cause: cause ?? undefined, click }, person);
  const theirs = marks.find(({ ids }) => ids.includes(person.id))?.verdict ?? verdict;
  const isOutvoted = theirs === 'right' && !is_right;
  return `You marked the verdict ${theirs}.${isOutvoted ? ' Someone else marked it wrong, so it counts as wrong.' : ''}`;
}

async function act(service: Service, click: Click): Promise<string> {
  const { typed } = click;
  const [{ action_id: action, value, action_ts }] = click.actions;
  const person = personOf(service, click);
  switch (action) {
    case 'approve':
    case 'reject': {
      const { status, votes, request } = await decideApproval(service, value, person, { decision: action });
      if (status === 'approved') return `You approved it.${await pauseNote(service)}`;
      if (status !== 'pending') return `You ${status} it.`;
      return `Your approval is recorded: ${countPeople(votes)} of the ${request.min_approvals} that it needs. ${uncountedNote(votes)}`.trim();
    }
    case 'acknowledge': {
      const [incident = '', revision] = value.split('.');
      if (revision)
        return `You acknowledged ${plural(await acknowledgeCard(service, incident, Number(revision), person), 'incident')}.`;
      const { acknowledged_by } = await acknowledge(service, value, person);
      return acknowledged_by === person.id
        ? 'You acknowledged it.'
        : `It was already acknowledged by ${personName(acknowledged_by ?? '')}.`;
    }
    case 'rerun':
    case 'hint_given':
      amendAudit(service, { details: { hint: typed } });
      await rerun(service, value, person, typed);
      return `A new run is queued.${await pauseNote(service)}`;
    case 'note_given':
      amendAudit(service, { details: { text: typed } });
      await addNote(service, value, { text: typed ?? '', key: keyOf([value, person.id, action_ts, typed]) }, person);
      return 'Your note is added.';
    case 'close_given':
      amendAudit(service, { details: { reason: typed } });
      await closeByHand(service, value, person, typed);
      return 'You closed it.';
    case 'silence':
      await silence(service, value, person);
      return 'It is silenced in Alertmanager.';
    case 'right':
    case 'wrong':
    case 'cause_given':
      return mark(service, click, person);
    default:
      throw new Refusal('invalid', 'tocsin does not know this button');
  }
}
