// When a channel falls behind, one message sums up many incidents: a line for each, and every mention.
import { plural } from '../../../base/text.js';
import { brief, labelText, type Line, maskLines, plainText } from '../../../base/lines.js';
import { withoutMarkdown } from '../../../base/markdown.js';
import { awaitsDecision, needsPerson } from '../../../store/message.js';
import { titleLabels, titleOf } from '../../text/incidents.js';
import { publicUrl } from '../../text/links.js';
import type { Service } from '../../../incidents/service.js';
import { dueButApprovals, waitingInThread } from '../../../store/queries/deliveries.js';
import { findIncident } from '../../../store/queries/incidents.js';
import type { Incident, Message } from '../../../store/tables.js';
import { stateOf } from './card.js';
import { sizeOf } from './layout.js';
import { mentionsOf } from './mentions.js';
import { markup } from './mrkdwn.js';
import type { Summary } from './next-post.js';

const BEHIND_MS = 30_000;
/** Up to this many need no digest: after an outage they are posted in full within seconds. */
const FEW_MESSAGES = 10;
const MOST_INCIDENTS = 40;
const MOST_OF_THREAD = 100;
/** Leaves room for the heading, so that laying it out never cuts a line. */
export const DIGEST_CHARS = 6400;

/** Null unless the lane is behind. It takes incidents, the most urgent first, while their lines fit in `room`. */
export async function planDigest(
  service: Service,
  lane: string,
  room: number,
  busySince: number,
): Promise<Summary | null> {
  const { store, clock, config, masker } = service;
  if ((await dueButApprovals(store, { lane, by: clock.now() - BEHIND_MS, limit: 1 })).length === 0) return null;
  const waiting = await dueButApprovals(store, { lane, by: Number.MAX_SAFE_INTEGER, limit: 2 * MOST_INCIDENTS });
  const ids = [...new Set(waiting.map(({ incident_id }) => incident_id))].slice(0, MOST_INCIDENTS);
  const clearsSoon = waiting.length <= FEW_MESSAGES && clock.monotonic() - busySince < BEHIND_MS;
  if (clearsSoon || ids.length === 1) return null;

  const messages: Message[] = [];
  const lines: Line[] = [];
  const mentions = new Set<string>();
  for (const id of ids) {
    const thread = await waitingInThread(store, { incident: id, lane, limit: MOST_OF_THREAD });
    // Whoever asked looks for the answer in the thread, and for all of it.
    const merged = thread.filter((message) => !awaitsDecision(message) && message.kind !== 'answer');
    const incident = await findIncident(store, { id });
    if (merged.length === 0 || !incident) continue;
    const detail = Math.max(100, Math.min(600, Math.floor(room / ids.length / 2)));
    const url = publicUrl(config, 'incidents', id);
    const [line = []] = maskLines([incidentLine(incident, merged, url, detail)], masker.text);
    const named = merged.flatMap(mentionsOf).filter((mention) => !mentions.has(mention));
    room -= sizeOf([markup(line), ...new Set(named)]);
    if (room < 0 && lines.length > 0) break;
    messages.push(...merged);
    lines.push(line);
    for (const mention of named) mentions.add(mention);
  }
  const [first, ...rest] = messages;
  if (!first) return null;
  const heading: Line = [
    { bold: `Digest of ${plural(lines.length, 'incident')}` },
    ', merged because this channel is behind:',
  ];
  const view = { mentions: [...mentions], lines: [heading, ...lines], fullUrl: config.server.public_url ?? null };
  return { kind: 'digest', messages: [first, ...rest], view };
}

function incidentLine(incident: Incident, merged: Message[], url: string | null, detail: number): Line {
  const { icon, word } = stateOf(incident);
  const { title, summary, details = [], labels } = incident.headline;
  const replies = merged.filter(({ kind }) => kind !== 'card');
  const latest = replies.findLast(({ kind, content }) => needsPerson(kind) && content.broadcast) ?? replies.at(-1);
  const about = [
    labelText(labels, titleLabels(incident), detail * 0.7),
    // In one line, the figures say more than the rule's fixed phrase.
    brief([...details, ...(summary === title ? [] : [summary])].join(' · '), detail * 0.6),
  ];
  // The line has the title already.
  const words = latest?.content.lines.map((line) =>
    line.map((span) => (typeof span !== 'string' && 'markdown' in span ? withoutMarkdown(span.markdown) : span)),
  );
  const said = words && plainText(words).replace(`: ${titleOf(incident)}`, '');
  const event = said && brief(said.replaceAll('\n', ' · '), detail);
  const name = brief(title, 80);
  return [
    { icon },
    `${word}: `,
    ...(url ? [{ link: url, label: name }] : [{ bold: name }, ` (${incident.id})`]),
    [...about, event ?? (incident.no_run && 'no run')].map((part) => (part ? ` · ${part}` : '')).join(''),
    replies.length > 1 ? ` (+${replies.length - 1} more)` : '',
  ];
}
