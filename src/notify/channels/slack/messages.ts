// What each outbox row looks like in Slack, at the moment it is sent.
import { previewsOf } from '../../../engine/approvals/preview.js';
import { brief, type Line, maskLines } from '../../../base/lines.js';
import { quotedEvidence } from '../../../engine/evidence.js';
import { cutShortLines, evidenceLines } from '../../text/evidence.js';
import { approvalHead, approvalStateLine } from '../../text/incidents.js';
import { publicUrl } from '../../text/links.js';
import { earlierTitle, titledFor } from '../../../incidents/runs/run-headline.js';
import type { Service } from '../../../incidents/service.js';
import { GROUP, isEmail } from '../../../pipeline/people.js';
import { findApproval } from '../../../store/queries/approvals.js';
import { findIncident } from '../../../store/queries/incidents.js';
import { findRun } from '../../../store/queries/runs.js';
import type { Approval, Incident } from '../../../store/tables.js';
import { authoredLines, renderCard, takesClicks } from './card.js';
import { type Button, fitsExactly, type SlackMessage } from './layout.js';
import { markingOf } from './marking.js';
import { mentionOf } from './mrkdwn.js';
import type { Messages } from './next-post.js';
import { MOST_READ, showPreviews } from './previews.js';
import { sharedOutage } from '../../../incidents/outages/listing.js';
import { othersIn } from '../../../incidents/outages/related.js';
import { aboutIncidentLine, MOST_NAMED, relatedLines } from '../../text/outages.js';
import { renderOutageCard } from './outage-card.js';

/** Slack may show a broadcast reply in the channel without its buttons. */
const IN_THREAD = 'If you see no buttons here, they are in the thread.';
const TOO_MANY = 'It lets through more than fits here, so it can be approved only in the console.';

/** One row, or several plain replies of one thread as one message. `note` says why it is not where it should be. */
export async function renderMessages(service: Service, messages: Messages, note: string | null): Promise<SlackMessage> {
  const { store, masker } = service;
  const [first] = messages;
  const incident = await findIncident(store, { id: first.incident_id });
  const approval = first.subject === null ? undefined : await findApproval(store, { id: first.subject });
  const isCard = incident !== undefined && first.kind === 'card';
  const runId = isCard ? incident.run_id : (approval?.run_id ?? first.content.run_id);
  const run = runId ? await findRun(store, { id: runId }) : undefined;
  let view = renderReply(service, messages);
  const outage = incident && (await sharedOutage(store, incident));
  if (isCard) {
    const single = (): Promise<SlackMessage> => renderCard(service, incident, run, first);
    view = await (outage ? renderOutageCard(service, incident, outage, authoredLines(first), single) : single());
  }
  if (incident && approval) {
    const related = outage ? relatedLines(await othersIn(service, outage, incident, MOST_NAMED), outage) : [];
    view = renderApproval(service, titledFor(incident, run), approval, related);
  }
  const offer = approval ? approval.request.offer : run?.verdict?.offers?.at(-1);
  // A card does not show the verdict of a run that was about an earlier alert.
  const isShown = !isCard || (!earlierTitle(incident, run) && !view.isShared);
  const marking = run && offer && isShown ? await markingOf(service, run, offer, view.lines) : undefined;
  // A question is kept with the card's incident, whichever it was about.
  const isAnswer = messages.every(({ kind }) => kind === 'answer');
  const about = outage && !isCard && !isAnswer ? [aboutIncidentLine(incident, outage)] : [];
  const footer: Line[] = [...(note ? [[{ icon: 'warning' }, note]] : []), ...about, ...(view.footer ?? [])];
  return {
    ...view,
    lines: maskLines(view.lines, masker.text),
    ...(view.rows && { rows: view.rows.map((row) => ({ ...row, lines: maskLines(row.lines, masker.text) })) }),
    footer: maskLines(footer, masker.text),
    marking: marking && { ...marking, lines: maskLines(marking.lines, masker.text) },
    graph: first.content.graph && masker.text(first.content.graph.text),
    shadow: first.content.shadow,
    announced: messages.some(({ announced }) => announced),
  };
}

function renderReply({ config }: Service, messages: Messages): SlackMessage {
  const [{ incident_id, content }] = messages;
  const fullUrl = publicUrl(config, 'incidents', incident_id);
  return {
    mentions: content.mention?.map(mentionOf) ?? [],
    lines: messages.flatMap((message) => message.content.lines),
    footer: fullUrl && content.broadcast ? [[{ link: fullUrl, label: 'Open in tocsin' }]] : [],
    fullUrl,
  };
}

function renderApproval(
  { config, masker }: Service,
  incident: Incident,
  approval: Approval,
  related: Line[],
): SlackMessage {
  const { id, status, request, expires_at } = approval;
  const fullUrl = publicUrl(config, 'approvals', id);
  const shown = showPreviews(masker.value(previewsOf(request)), approval);
  // Nobody may approve a side effect that the message had no room to name.
  const listsAll = fitsExactly(shown?.outline ?? '');
  const pending = status === 'pending';
  const hasButtons = pending && takesClicks(config);
  const buttons: Button[] = [
    ...(listsAll ? [{ action: 'approve', label: 'Approve', value: id, style: 'primary' } as const] : []),
    { action: 'reject', label: 'Reject', value: id, style: 'danger' },
  ];
  const stateLine = approvalStateLine(approval);
  const where: Line = fullUrl
    ? [{ link: fullUrl, label: 'Decide in the console' }]
    : [`Decide in tocsin's console: approval ${id}`];
  const signingIn = request.approvers?.filter((each) => isEmail(each) || each.startsWith(GROUP)) ?? [];
  if (signingIn.length > 0) where.push(` (for ${brief(signingIn.join(', '), 300)})`);
  return {
    mentions: pending ? incident.audience.mention.map(mentionOf) : [],
    lines: [
      approvalHead(incident, approval),
      ...(pending ? [] : [stateLine]),
      [{ markdown: request.prompt.slice(0, MOST_READ) }],
      ...related,
      ...cutShortLines(request.cut_short),
      ...evidenceLines(quotedEvidence(request.quotes)),
      ...(hasButtons ? [[IN_THREAD]] : []),
    ],
    ...(shown && { exact: shown }),
    footer: pending ? [listsAll ? stateLine : [TOO_MANY], ['Expires ', { time: expires_at }, ' · ', ...where]] : [],
    buttons: hasButtons ? buttons : [],
    fullUrl,
  };
}
