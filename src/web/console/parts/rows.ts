// Incidents, runs and approvals, as lists show them. No row has a button that acts: a live update could move another
// row's under the pointer.
import { workloadOf } from '../../../alerts/workload.js';
import { brief, labelText } from '../../../base/lines.js';
import { needsAttention } from '../../../incidents/attention.js';
import { awaitedRunText, confidenceText, NO_RUN, titleLabels, titleOf } from '../../../notify/text/incidents.js';
import { isPaused, shownStatus } from '../../../incidents/pause.js';
import { AUTOMATIC } from '../../../incidents/runs/queue-run.js';
import { earlierTitle, titledFor } from '../../../incidents/runs/run-headline.js';
import type { Pipelines } from '../../../incidents/service.js';
import type { Db } from '../../../store/store.js';
import type { Approval, Incident, Run } from '../../../store/tables.js';
import { findRuns } from '../../../store/queries/runs.js';
import { findIncidents } from '../../../store/queries/incidents.js';
import { type Content, html, type Html, pathTo } from '../html.js';
import { approvalAlerts, firingTags } from './approval-alerts.js';
import { briefWords } from './markdown.js';
import { badge, dotted, elapsed, personName, severityTag, tag, time, toneOf } from './text.js';

interface Row {
  id: string;
  status: Html;
  title: Content;
  text: Content;
  small: Content;
  aside: Content;
}

export function row({ id, status, title, text, small, aside }: Row): Html {
  return html`<li id="${id}" class="row">
    <div>${status}</div>
    <div>
      <p class="title">${title}</p>
      <div>${text}</div>
      <div class="muted small">${small}</div>
    </div>
    <div class="aside muted small">${aside}</div>
  </li>`;
}

export function link(kind: 'incidents' | 'runs' | 'approvals' | 'pipelines', id: string, label: Content = id): Html {
  return html`<a href="${pathTo(kind, id)}">${label}</a>`;
}

/** One that has been removed has no page to lead to. */
export function pipelineLink(pipelines: Pipelines, name: string): Content {
  return pipelines.named(name) ? link('pipelines', name) : `${name} (removed)`;
}

/** The service that an incident is about, beside its title. */
function serviceTag({ headline }: Pick<Incident, 'headline'>): Content {
  const service = workloadOf(headline.labels);
  return service && tag(brief(service, 60));
}

/** What a run is doing, or why it ended. */
function runStateText({ status, activity, verdict }: Run): string {
  if (!verdict) return activity?.current.length ? `At ${brief(activity.current.join(', '), 200)}` : '';
  const { ended_by, summary } = verdict;
  if (!ended_by)
    return (status === 'failed' ? 'It reached its end, with errors. ' : '') + briefWords(summary ?? '', 240);
  const why = (ended_by.action === 'fail' ? brief : briefWords)(ended_by.reason, 240);
  return [ended_by.step, why].filter(Boolean).join(': ');
}

/** The word on an incident's badge. */
export function incidentStatus({ status, unreported, acknowledged_by }: Incident): string {
  if (unreported) return 'unreported';
  return status === 'open' && acknowledged_by !== null ? 'acknowledged' : status;
}

function incidentRow(incident: Incident, run: Run | undefined, paused: boolean): Html {
  const { id, headline, pipeline, no_run, acknowledged_by } = incident;
  const said = [headline.summary, ...(headline.details ?? [])].filter((text) => text !== headline.title);
  const earlier = earlierTitle(incident, run);
  const standing =
    run &&
    (awaitedRunText(incident, run) ??
      dotted(
        link('runs', run.id, `Run ${shownStatus(run, paused)}`),
        earlier ? `for ${brief(earlier, 150)}` : runStateText(run),
      ));
  return row({
    id,
    status: badge(incidentStatus(incident)),
    title: html`${link('incidents', id, titleOf(incident))} ${serviceTag(incident)} ${severityTag(headline.severity)}
    ${needsAttention(incident) && tag('needs a person', 'warn')}
    ${acknowledged_by && tag(`acknowledged by ${personName(acknowledged_by)}`, 'busy')}
    ${incident.audience.mode === 'shadow' && tag('shadow')}`,
    text: [said.length > 0 && html`${brief(said.join(' · '), 300)}<br />`, no_run ? NO_RUN[no_run] : standing],
    small: dotted(pipeline, labelText(headline.labels, titleLabels(incident), 140)),
    aside: time(incident.opened_at),
  });
}

export async function incidentRows(db: Db, incidents: Incident[]): Promise<Html[]> {
  const runs = await findRuns(db, { ids: incidents.flatMap(({ run_id }) => run_id ?? []) });
  const byIncident = new Map(runs.map((run) => [run.incident_id, run]));
  const paused = await isPaused(db);
  return incidents.map((incident) => incidentRow(incident, byIncident.get(incident.id), paused));
}

/** Gives the title of a row about one of these runs, as a link to this page, with its service. */
export async function titlesOf(db: Db, runs: Run[]): Promise<(run: string, page?: string) => Html> {
  const incidents = await findIncidents(db, { ids: runs.map(({ incident_id }) => incident_id) });
  const byId = new Map(incidents.map((incident) => [incident.id, incident]));
  return (id, page = pathTo('runs', id)) => {
    const run = runs.find((each) => each.id === id);
    const incident = byId.get(run?.incident_id ?? '');
    return html`<a href="${page}">${incident ? titleOf(titledFor(incident, run)) : id}</a>
      ${incident && serviceTag(incident)}`;
  };
}

export async function runRows(db: Db, runs: Run[]): Promise<Html[]> {
  const title = await titlesOf(db, runs);
  const paused = await isPaused(db);
  return runs.map((run) => {
    const { id, started_at, finished_at, started_by, verdict } = run;
    return row({
      id,
      status: badge(shownStatus(run, paused)),
      title: [title(id), severityTag(run.headline?.severity)],
      text: runStateText(run),
      small: dotted(
        run.pipeline,
        confidenceText(verdict),
        started_at !== null && finished_at !== null && `took ${elapsed(finished_at - started_at)}`,
        started_by !== AUTOMATIC && `started by ${personName(started_by)}`,
      ),
      aside: time(run.created_at),
    });
  });
}

export async function approvalRows(db: Db, approvals: Approval[]): Promise<Html[]> {
  const runs = await findRuns(db, { ids: approvals.map(({ run_id }) => run_id) });
  const title = await titlesOf(db, runs);
  const paused = await isPaused(db);
  const alertsOf = approvalAlerts(db);
  const standing = new Map<string, Content>();
  for (const approval of approvals) {
    const run = runs.find(({ id }) => id === approval.run_id);
    const sequel = approval.status === 'approved' && run && tag(`run ${shownStatus(run, paused)}`, toneOf(run.status));
    const firing = approval.status === 'pending' && firingTags(await alertsOf(approval));
    standing.set(approval.id, [' ', severityTag(run?.headline?.severity), firing, sequel]);
  }
  return approvals.map(({ id, status, request, votes, ...approval }) =>
    row({
      id,
      status: badge(status),
      title: [title(approval.run_id, pathTo('approvals', id)), standing.get(id)],
      text: briefWords(request.prompt, 240),
      small: dotted(
        approval.pipeline,
        request.step,
        request.while_firing && labelText(request.while_firing, {}, 140),
        votes.length > 0 && votes.map(({ by, decision }) => `${personName(by)}: ${decision}`).join(', '),
        status === 'pending' && html`expires ${time(approval.expires_at)}`,
      ),
      aside: [
        time(approval.created_at),
        status === 'pending' && html`<a class="button primary" href="${pathTo('approvals', id)}">Review</a>`,
      ],
    }),
  );
}
