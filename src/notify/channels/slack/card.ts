// An incident's card, made from the stored rows when it is sent, so that any number of changes cost one edit.
import { type Alert, summaryOf } from '../../../alerts/alert.js';
import { plural } from '../../../base/text.js';
import type { Config } from '../../../config/types.js';
import { brief, briefMarkdown, duration, joinSpans, type Line, type Span } from '../../../base/lines.js';
import { authoredParts } from '../../text/compose.js';
import { ENDINGS, reasonSpan, repeats } from '../../text/endings.js';
import { firstAlerts } from '../../first-alerts.js';
import { evidenceFor, evidenceLines } from '../../text/evidence.js';
import { recurrenceLines } from '../../text/history.js';
import { recurrenceOf } from '../../../incidents/history/history.js';
import {
  awaitedRunText,
  BY_HAND,
  confidenceText,
  CLOSED_BY_HAND,
  closedWord,
  lastRunWasFor,
  NEEDS_PERSON,
  NO_RUN,
  SCHEDULE_REMOVED,
  titleOf,
  UNREPORTED,
} from '../../text/incidents.js';
import { publicUrl } from '../../text/links.js';
import { canBeAcknowledged, canBeRerun, needsAttention } from '../../../incidents/attention.js';
import { isHeld, isPaused } from '../../../incidents/pause.js';
import { earlierTitle } from '../../../incidents/runs/run-headline.js';
import { shownAlert } from '../../../config/masking.js';
import type { Service } from '../../../incidents/service.js';
import { countAlerts } from '../../../store/queries/alert-counts.js';
import { pendingOfIncident } from '../../../store/queries/approvals.js';
import type { Incident, Message, Run } from '../../../store/tables.js';
import { alertLines, type Listed } from './card-alerts.js';
import type { Button, SlackMessage } from './layout.js';
import { pausesHolding } from '../../../incidents/maintenance/pause-view.js';
import { pauseLines } from '../../text/pauses.js';

const LINK_CHARS = 900;
const FIRING_ICONS = ['red_circle', 'large_orange_circle', 'large_yellow_circle', 'large_blue_circle'];
const LINKS = { runbook: 'Runbook', dashboard: 'Dashboard', panel: 'Panel', source: 'Source' };
const EXPIRED: Partial<Record<Incident['source'], string>> = { manual: BY_HAND, schedule: SCHEDULE_REMOVED };
const NEEDS_PERSON_LINE: Line = [{ icon: 'point_right' }, { bold: NEEDS_PERSON }];

export function stateOf(incident: Incident): { icon: string; word: string } {
  const { status, rank, unreported, run_unfinished, run_fell_short } = incident;
  if (unreported) return { icon: 'grey_question', word: 'No longer reported' };
  if (status === 'open') return { icon: FIRING_ICONS[rank] ?? 'red_circle', word: 'Firing' };
  const word = closedWord(incident);
  // It must not show as green: the alert may have stopped because a side effect broke the service.
  if (run_fell_short)
    return {
      icon: 'warning',
      word: `${word}, but its run ${needsAttention(incident) ? 'needs a person' : 'went wrong'}`,
    };
  if (run_unfinished) return { icon: 'hourglass_flowing_sand', word };
  return { icon: status === 'resolved' ? 'large_green_circle' : 'white_circle', word };
}

export async function renderCard(
  service: Service,
  incident: Incident,
  run: Run | undefined,
  card: Message,
): Promise<SlackMessage> {
  const { store, config, masker } = service;
  const counts = await countAlerts(store, incident.id);
  const alerts = await firstAlerts(store, incident);
  const paused = incident.run_unfinished > 0 && (await isPaused(store));
  const asked = (await pendingOfIncident(store, incident)).length;
  const { icon, word } = stateOf(incident);
  const { severity } = incident.headline;
  const authored = authoredLines(card);
  const noRun: Line[] = incident.no_run ? [[{ icon: 'warning' }, NO_RUN[incident.no_run]]] : [];
  const fullUrl = publicUrl(config, 'incidents', incident.id);
  const runUrl = run ? publicUrl(config, 'runs', run.id) : null;
  return {
    lines: [
      [{ icon }, { bold: `${word}: ${titleOf(incident)}` }, severity ? ` · ${brief(severity, 30)}` : ''],
      ...alertLines(incident, alerts, counts),
      ...evidenceLines(evidenceFor(incident, run)),
      ...(run ? runLines(incident, run, paused, alerts) : []),
      ...(authored.length > 0 ? authored : noRun),
      ...pauseLines(await pausesHolding(service, incident)),
      ...decideLines(asked),
      ...attentionLines(incident),
      ...recurrenceLines(await recurrenceOf(store, incident, config.retention_days)),
    ],
    footer: [aboutLine(incident), linkLine(alerts[0] && shownAlert(alerts[0].alert, masker), fullUrl, runUrl)],
    buttons: buttonsOf(service, incident),
    fullUrl,
  };
}

/** What an `unmatched` template wrote for the card. */
export function authoredLines({ content }: Message): Line[] {
  return content.lines.filter((line) => authoredParts([line]).length > 0);
}

export function decideLines(asked: number): Line[] {
  return asked > 0 ? [[{ icon: 'raised_hand' }, { bold: `Decide ${plural(asked, 'approval')} in the thread.` }]] : [];
}

export function runLines(incident: Incident, run: Run, paused: boolean, alerts: Listed[]): Line[] {
  const { status, activity, verdict } = run;
  if (status === 'queued' || status === 'running' || status === 'waiting') {
    const current = brief(activity?.current.slice(0, 5).join(', ') ?? '', 150);
    const word = isHeld(run, paused) ? 'Paused' : { queued: 'Queued', running: 'Running', waiting: 'Waiting' }[status];
    const done = activity?.finished ? ` · ${plural(activity.finished, 'step')} done` : '';
    return [[{ icon: 'hourglass_flowing_sand' }, { bold: word }, current && `: ${current}`, done]];
  }
  const awaited = awaitedRunText(incident, run);
  if (awaited) return [[awaited]];
  const earlier = earlierTitle(incident, run);
  if (earlier) return [[lastRunWasFor(earlier)]];
  const { ended_by = null, summary = null } = verdict ?? {};
  const confidence = confidenceText(verdict);
  const { icon, word } = ENDINGS[ended_by?.action ?? 'complete'];
  const withErrors = !ended_by && status === 'failed' ? ', with errors' : '';
  const isInReason = Boolean(ended_by && summary && repeats(ended_by.reason, summary));
  // Until a step has answered, a run's summary is the alert's.
  const isAlerts = summary === incident.headline.summary || alerts.some(({ alert }) => summaryOf(alert) === summary);
  const isEvidence = verdict?.evidence?.some((each) => each.summary === summary);
  const where = ended_by?.step ? `${brief(ended_by.step, 100)}: ` : '';
  return [
    [
      { icon },
      { bold: word + withErrors },
      confidence ? ` · ${confidence}` : '',
      ...(ended_by ? [` · ${where}`, reasonSpan(ended_by, isInReason ? 650 : 250)] : []),
    ],
    ...(summary && !isAlerts && !isInReason && !isEvidence ? [[briefMarkdown(summary, 400)]] : []),
  ];
}

/** Says that a person is needed, or who has acknowledged it. */
export function attentionLines(incident: Incident): Line[] {
  const { status, acknowledged_by, opened_at, closed_at } = incident;
  const seen: Line[] = acknowledged_by ? [[{ icon: 'eyes' }, 'Acknowledged by ', { person: acknowledged_by }]] : [];
  if (needsAttention(incident)) return incident.unreported ? [[UNREPORTED], NEEDS_PERSON_LINE] : [NEEDS_PERSON_LINE];
  if (status === 'expired') {
    return [[EXPIRED[incident.source] ?? 'Its sender went silent, and never said that it resolved.'], ...seen];
  }
  if (status === 'closed') return [[CLOSED_BY_HAND], ...seen];
  if (status === 'resolved') return [[`Resolved after ${duration((closed_at ?? opened_at) - opened_at)}.`], ...seen];
  return incident.unreported ? [[UNREPORTED], ...seen] : seen;
}

function aboutLine({ pipeline, audience, opened_at, id }: Incident): Line {
  const mode = audience.mode === 'shadow' ? ' (shadow mode)' : '';
  return [pipeline === null ? 'No pipeline' : brief(pipeline, 100), mode, ' · since ', { time: opened_at }, ` · ${id}`];
}

export function linkLine(alert: Alert | undefined, incidentUrl: string | null, runUrl: string | null): Line {
  const links: Span[] = [];
  let room = LINK_CHARS;
  const ofAlert = Object.entries(LINKS).map(
    ([name, label]) => [label, alert?.links[name as keyof typeof LINKS]] as const,
  );
  for (const [label, link] of [['Incident', incidentUrl], ['Run', runUrl], ...ofAlert] as const) {
    if (!link || link.length > room) continue;
    room -= link.length + 60;
    // An alert's links come from its sender, so their host is shown.
    const host = link === incidentUrl || link === runUrl ? '' : ` (${URL.parse(link)?.host ?? ''})`;
    links.push({ link, label: label + host });
  }
  return joinSpans(links, ' · ');
}

/** A click can arrive only over the socket or at the signed endpoint. */
export function takesClicks({ slack }: Config): boolean {
  return Boolean(slack.app_token ?? slack.signing_secret);
}

export function buttonsOf({ config, pipelines }: Service, incident: Incident): Button[] {
  if (!takesClicks(config)) return [];
  const acknowledge: Button[] = canBeAcknowledged(incident)
    ? [{ action: 'acknowledge', label: 'Acknowledge', value: incident.id }]
    : [];
  if (incident.status !== 'open') return acknowledge;
  const canSilence = Boolean(config.alertmanager.url) && incident.source === 'alertmanager' && !incident.unreported;
  const canRerun = canBeRerun(incident, pipelines);
  const offered: [boolean, Button['action'], string][] = [
    [canRerun, 'rerun', 'Re-run'],
    [canSilence, 'silence', 'Silence'],
    [canRerun, 'hint', 'Re-run with a hint…'],
    [true, 'note', 'Add a note…'],
    [true, 'close', 'Close…'],
  ];
  const others = offered.filter(([shown]) => shown).map(([, action, label]) => ({ action, label, value: incident.id }));
  return [...acknowledge, ...others];
}
