// A postmortem's facts, as Markdown. No model has a part in it.
import { describeAlert } from '../../../alerts/describe.js';
import { andMoreLines, brief, duration, labelText, type Line, maskLines, score } from '../../../base/lines.js';
import { previewsOf } from '../../../engine/approvals/preview.js';
import { costText } from '../../../engine/cost/cost.js';
import type { Preview } from '../../../engine/host.js';
import {
  MOST_REPORTED,
  type ReportedRun,
  type ReportFacts,
  reportFacts,
} from '../../../incidents/history/report-facts.js';
import type { OutageListing } from '../../../incidents/outages/listing.js';
import type { Service } from '../../../incidents/service.js';
import type { MarkedVerdict } from '../../../store/mark-tables.js';
import type { Approval } from '../../../store/tables.js';
import { evidenceLines } from '../evidence.js';
import { recurrenceLines } from '../history.js';
import { alertStatusWords, approvalStateLine, NO_RUN, titleOf, UNREPORTED } from '../incidents.js';
import { markLines } from '../marks.js';
import { lineMarkdown, section } from './markdown.js';
import { sideEffectLine, timelineLines, timeText } from './timeline.js';

const LONGEST_TEXT = 2000;

export async function incidentReport(service: Service, id: string): Promise<string> {
  const facts = await reportFacts(service, id);
  const { credentials } = service.masker;
  const { incident, runs, approvals, verdicts } = facts;
  const part = (title: string, lines: Line[], otherwise = 'None.'): string =>
    section(title, maskLines(lines, credentials), otherwise);
  const ofRuns = (linesOf: (run: ReportedRun) => Line[]): Line[] =>
    runs.flatMap((run, index) => linesOf(run).map((line) => [`Run ${index + 1}: `, ...line]));
  return [
    `# Incident report: ${lineMarkdown([credentials(titleOf(incident))])}\n`,
    part('Summary', summaryLines(facts)),
    ...(facts.outage ? [part('Outage', outageLines(facts.outage, id))] : []),
    part('Alerts', alertLines(facts)),
    part('Timeline', timelineLines(facts)),
    part(
      'Evidence',
      ofRuns(({ evidence }) => evidenceLines(evidence)),
    ),
    part('Approvals', approvals.flatMap(approvalLines), 'Nobody was asked.'),
    part('Outcome', [closingLine(facts), ...ofRuns((run) => outcomeLines(run, verdicts, incident.headline.summary))]),
    part(
      'Cost',
      facts.cost ? [[{ bold: 'In all:' }, ` ${costText(facts.cost)}`], ...ofRuns(costLines)] : [],
      'No model was called.',
    ),
  ].join('\n');
}

function summaryLines(facts: ReportFacts): Line[] {
  const { headline, id, pipeline, audience, acknowledged_by, acknowledged_at } = facts.incident;
  const cut = (['runs', 'approvals', 'messages'] as const).filter((list) => facts[list].length === MOST_REPORTED[list]);
  return [
    [headline.summary],
    [`Severity: ${headline.severity ?? 'none'}`],
    [`Pipeline: ${pipeline ?? 'none'}`, audience.mode === 'shadow' ? ' (shadow mode)' : ''],
    ['Incident: ', { code: id }],
    acknowledged_by
      ? ['Acknowledged by ', { person: acknowledged_by }, ` at ${timeText(acknowledged_at ?? 0)}`]
      : ['Not acknowledged'],
    ...recurrenceLines(facts.recurrence),
    ...cut.map((list) => [`This report covers only its latest ${MOST_REPORTED[list]} ${list}.`]),
  ];
}

function outageLines({ outage, listed }: OutageListing, own: string): Line[] {
  const more = outage.size - listed.length;
  return [
    [
      `One outage of ${outage.size} incidents, in the order in which they began: `,
      { code: labelText(outage.labels, {}, 500) },
    ],
    ...listed.map(({ member, incident: { id, status, headline } }): Line => [
      `${timeText(member.began_at)}: ${brief(headline.summary, 300)} (${status}), `,
      id === own ? 'this incident' : { code: id },
    ]),
    ...andMoreLines(more),
  ];
}

function alertLines({ incident, alerts, alertCounts }: ReportFacts): Line[] {
  const more = alertCounts.reduce((sum, { count }) => sum + count, 0) - alerts.length;
  const named = alerts.map((alert): Line => {
    const { summary, details } = describeAlert(alert);
    const text = brief([summary, ...details].join(' · '), LONGEST_TEXT);
    return [`${text} (${alertStatusWords(incident)[alert.status]}) `, { code: labelText(alert.labels, {}, 500) }];
  });
  return more > 0 ? [...named, [`… and ${alertCounts.some(({ isCut }) => isCut) ? 'over ' : ''}${more} more`]] : named;
}

function approvalLines(approval: Approval): Line[] {
  const { request, votes } = approval;
  const step = { code: request.step };
  return [
    [step, ` asked: ${brief(request.prompt, LONGEST_TEXT)}`],
    ...previewsOf(request).map((preview): Line => [step, ' showed ', { code: previewText(preview) }]),
    ...votes.flatMap(({ by, comment }): Line[] =>
      comment ? [[step, ': ', { person: by }, ` wrote: ${comment}`]] : [],
    ),
    [step, ': ', ...approvalStateLine(approval)],
  ];
}

function previewText({ step, executor, config, prompt }: Preview): string {
  return brief(`${step} (${executor}): ${JSON.stringify(config)} ${prompt ?? ''}`, LONGEST_TEXT);
}

function closingLine({ incident: { status, opened_at, closed_at, unreported, no_run } }: ReportFacts): Line {
  const state =
    closed_at === null
      ? `The incident is still open. ${unreported ? UNREPORTED : ''}`
      : `The incident ${status} after ${duration(closed_at - opened_at)}.`;
  return [{ bold: state.trim() }, no_run ? ` ${NO_RUN[no_run]}` : ''];
}

function outcomeLines(
  { id, status, verdict, sideEffects }: ReportedRun,
  verdicts: MarkedVerdict[],
  alertSummary: string,
): Line[] {
  const { ended_by, offers, summary } = verdict ?? {};
  const own = offers?.at(-1);
  const finding: Line = own
    ? [{ code: own.step }, ` said, with confidence ${score(own.score)}: ${own.summary}`]
    : [summary ?? ''];
  return [
    [
      status,
      ...(ended_by?.step ? [' at ', { code: ended_by.step }] : []),
      ended_by ? `: ${brief(ended_by.reason, LONGEST_TEXT)}` : '',
    ],
    // Until a step has answered, a run's summary is the alert's.
    ...(own || (summary && summary !== alertSummary) ? [finding] : []),
    ...verdicts
      .filter(({ run_id }) => run_id === id)
      .flatMap((each) =>
        markLines(each, LONGEST_TEXT, Infinity).map((line) => [{ code: each.answer.step }, ': ', ...line]),
      ),
    ...sideEffects.map(sideEffectLine),
  ];
}

function costLines({ cost }: ReportedRun): Line[] {
  return cost ? [[costText(cost)]] : [];
}
