import type { Alert, Source } from '../alerts/alert.js';
import { describeAlert } from '../alerts/describe.js';
import { severityRank } from '../alerts/severity.js';
import { newId } from '../base/ids.js';
import { truncate } from '../base/text.js';
import type { Config } from '../config/types.js';
import type { Pipeline } from '../pipeline/types.js';
import type { Incident } from '../store/tables.js';
import { historyKey } from './history/history-key.js';

export interface Origin {
  sender: string;
  source: Source;
  group: string;
}

const LONGEST_TITLE = 200;
const LONGEST_SUMMARY = 1000;

export function headlineOf(alert: Alert): Pick<Incident, 'rank' | 'headline'> {
  const { labels } = alert;
  const { summary, details } = describeAlert(alert);
  return {
    rank: severityRank(labels.severity),
    headline: {
      title: truncate(labels.alertname?.trim() ? labels.alertname : summary, LONGEST_TITLE),
      summary: truncate(summary, LONGEST_SUMMARY),
      ...(details.length > 0 && { details }),
      severity: labels.severity ?? null,
      labels,
    },
  };
}

export function escalateAt(pipeline: Pipeline | null, now: number): number | null {
  const seconds = pipeline?.escalate_after_seconds ?? null;
  return seconds === null ? null : now + seconds * 1000;
}

/** `earlier` is the last incident of the same group and pipeline, whose count of today's runs carries on. */
export function newIncident(
  config: Config,
  origin: Origin,
  pipeline: Pipeline | null,
  alert: Alert,
  now: number,
  earlier?: Incident,
): Incident {
  return {
    id: newId(),
    group_key: origin.group,
    pipeline: pipeline?.name ?? null,
    is_latest: 1,
    status: 'open',
    sender: origin.sender,
    source: origin.source,
    ...headlineOf(alert),
    history_key: historyKey(origin.sender, alert.labels),
    audience: {
      channel: pipeline?.slack.channel ?? config.slack.channel,
      mention: pipeline?.slack.mention ?? config.slack.mention,
      quiet: pipeline?.slack.quiet ?? false,
      mode: pipeline?.mode ?? config.mode,
    },
    opened_at: now,
    last_seen_at: now,
    closed_at: null,
    told_at: now,
    acknowledged_by: null,
    acknowledged_at: null,
    attention_reset_at: null,
    joined_at: null,
    needs_person: 0,
    run_id: null,
    run_unfinished: 0,
    run_fell_short: 0,
    run_started_at: null,
    no_run: null,
    has_news: 0,
    runs_today: earlier?.runs_today ?? 0,
    day_started_at: earlier?.day_started_at ?? now,
    escalate_at: escalateAt(pipeline, now),
    escalated_unattended: 0,
    people_called: 0,
    critical_since: null,
    page_round: 1,
    silence_asked_at: null,
    silenced_until: null,
    unreported: 0,
    check_at: null,
    due_at: null,
    unindexed: 1,
  };
}
