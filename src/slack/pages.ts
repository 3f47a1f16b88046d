// What each outbox row looks like in Slack, at the moment it is sent.
import type { ApprovalRequest } from '../engine/host.js';
import { type Line, maskLines } from '../message/lines.js';
import { approvalHead, approvalStanding } from '../notify/incident-text.js';
import { publicUrl } from '../notify/links.js';
import type { Service } from '../service/service.js';
import { findApproval } from '../store/approvals.js';
import { findIncident } from '../store/incidents.js';
import type { Approval, Incident, Message } from '../store/tables.js';
import { cardPage, takesClicks } from './card.js';
import type { Button, Page } from './layout.js';
import { mentionOf } from './mrkdwn.js';

/** More than any message has room for. */
const MOST_READ = 10_000;

/** One row, or several plain replies of one thread as one message. `note` says why it is not where it should be. */
export async function pageOf(service: Service, messages: [Message, ...Message[]], note: string | null): Promise<Page> {
  const { store, masker } = service;
  const [first] = messages;
  const incident = await findIncident(store, { id: first.incident_id });
  const approval = first.subject === null ? undefined : await findApproval(store, { id: first.subject });
  let page = replyPage(service, messages);
  if (incident && first.kind === 'card') page = await cardPage(service, incident, first);
  if (incident && approval) page = approvalPage(service, incident, approval);
  const footer: Line[] = [...(note ? [[{ icon: 'warning' }, note]] : []), ...(page.footer ?? [])];
  return {
    ...page,
    lines: maskLines(page.lines, masker.text),
    footer: maskLines(footer, masker.text),
    shadow: first.content.shadow,
    announced: messages.some(({ announced }) => announced),
  };
}

function replyPage({ config }: Service, messages: [Message, ...Message[]]): Page {
  const [{ incident_id, content }] = messages;
  const whole = publicUrl(config, 'incidents', incident_id);
  return {
    mentions: content.mention?.map(mentionOf) ?? [],
    lines: messages.flatMap((message) => message.content.lines),
    footer: whole && content.broadcast ? [[{ link: whole, label: 'Open in tocsin' }]] : [],
    whole,
  };
}

function approvalPage({ config, masker }: Service, incident: Incident, approval: Approval): Page {
  const { id, status, request, expires_at } = approval;
  const whole = publicUrl(config, 'approvals', id);
  const { preview } = request;
  const pending = status === 'pending';
  const buttons: Button[] = [
    { action: 'approve', label: 'Approve', value: id, style: 'primary' },
    { action: 'reject', label: 'Reject', value: id, style: 'danger' },
  ];
  const standing = approvalStanding(approval);
  const where: Line = whole
    ? [{ link: whole, label: 'Decide in the console' }]
    : [`Decide in tocsin's console: approval ${id}`];
  const heading: Line = [
    { code: preview?.step.slice(0, 200) ?? '' },
    pending ? ' will then send exactly this:' : status === 'approved' ? ' was cleared to send:' : ' would have sent:',
  ];
  return {
    mentions: pending ? incident.audience.mention.map(mentionOf) : [],
    lines: [approvalHead(incident, approval), ...(pending ? [] : [standing]), [request.prompt.slice(0, MOST_READ)]],
    ...(preview && { exact: { heading, text: masker.text(previewText(preview)) } }),
    footer: pending ? [standing, ['Expires ', { time: expires_at }, ' · ', ...where]] : [],
    buttons: pending && takesClicks(config) ? buttons : [],
    whole,
  };
}

/** Characters that show as nothing, or that reorder what is around them, are spelled out. */
function previewText({ executor, config, prompt }: NonNullable<ApprovalRequest['preview']>): string {
  const text = [`${executor} ${JSON.stringify(config, null, 2)}`, prompt ?? ''].join('\n\n').trimEnd();
  const spell = (char: string): string => `\\u{${(char.codePointAt(0) ?? 0).toString(16)}}`;
  return text.slice(0, MOST_READ).replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, spell);
}
