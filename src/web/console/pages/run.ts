import { quotedEvidence, quotesOf } from '../../../engine/evidence.js';
import { z } from 'zod';
import { costText } from '../../../engine/cost/cost.js';
import { brief } from '../../../base/lines.js';
import { messageOf } from '../../../base/text.js';
import { checked } from '../../api/endpoint.js';
import { titleOf } from '../../../notify/text/incidents.js';
import type { Gate } from '../../../pipeline/types.js';
import { AUTOMATIC } from '../../../incidents/runs/queue-run.js';
import { earlierTitle, titledFor } from '../../../incidents/runs/run-headline.js';
import { wholeRun } from '../../../incidents/runs/run-view.js';
import { markedVerdictsOf } from '../../../incidents/marks/mark-view.js';
import { offersOf } from '../../../incidents/marks/offers.js';
import { shownStatus } from '../../../incidents/pause.js';
import { found } from '../../../incidents/refusal.js';
import { pendingOfRun } from '../../../store/queries/console.js';
import { findIncident } from '../../../store/queries/incidents.js';
import { findRun } from '../../../store/queries/runs.js';
import { HIDDEN_STATUSES, type Run } from '../../../store/tables.js';
import { html, pathTo, withQuery } from '../html.js';
import { type Page, pageNumber, type PageRequest } from '../page.js';
import { acknowledgeButton, cancelButton, rerunButton } from '../parts/actions.js';
import { whereItFires } from '../parts/alert-row.js';
import { facts, heading, list, pager, section } from '../parts/blocks.js';
import { marksSection } from '../parts/marks.js';
import { approvalRows, incidentStatus, link, pipelineLink } from '../parts/rows.js';
import { evidenceSection } from '../parts/evidence.js';
import {
  badge,
  dotted,
  elapsed,
  notice,
  number,
  personName,
  severityTag,
  time,
  tokens,
  toneOf,
} from '../parts/text.js';
import { gauge } from '../run/gauge.js';
import { stepDetail, WHOLE } from '../run/step-detail.js';
import { type Frame, MOST_SIBLINGS, stepMarks, stepUrl, timeline } from '../run/timeline.js';
import { fullLabelOf, gatesOf, buildTree, type Node, worstFirst } from '../run/tree.js';
import { sideEffects, verdict } from '../run/verdict.js';

const querySchema = z.strictObject({
  step: z.string().optional(),
  round: z.coerce.number().default(0),
  page: pageNumber,
});
const APPROVALS_SHOWN = 5;

export async function runPage(request: PageRequest): Promise<Page> {
  const { service, reader, id } = request;
  const { store } = service;
  const query = checked(querySchema, request.query);
  // The row is read before the steps, so that a run which ends in between never shows as ended without them.
  const run = found(await findRun(store, { id }), `run ${id}`);
  const { steps, usage, cost, held } = await wholeRun(service, id);
  const nodes = buildTree(steps, await gatesOfRun(request, run));
  const verdicts = await markedVerdictsOf(store, [run]);
  const frame = {
    reader,
    runId: id,
    verdicts,
    from: run.started_at ?? run.created_at,
    to: run.finished_at ?? service.clock.now(),
  };
  if (query.step !== undefined) {
    const node = nodes.find(({ step, round }) => step.step === query.step && round === query.round);
    return stepPage(run, found(node, `step ${query.step} in this run`), frame, query.page);
  }

  const incident = found(await findIncident(store, { id: run.incident_id }), `run ${id}`);
  const pending = await pendingOfRun(store, { run: id, limit: APPROVALS_SHOWN + 1 });
  const newer = incident.run_id !== id && incident.run_id;
  const status = shownStatus(run, held);
  const roots = nodes.filter(({ parent }) => !parent);
  const allPending = withQuery(pathTo('approvals'), { status: 'pending', pipeline: run.pipeline });
  const actions = [
    acknowledgeButton(reader, incident),
    cancelButton(reader, run),
    rerunButton(reader, incident, service.pipelines),
  ];
  const hasWaited = steps.some(
    ({ kind, status, waited_ms }) => waited_ms ?? (kind === 'approval' && status !== 'skipped'),
  );
  const title = titleOf(titledFor(incident, run));
  // A pager's link leads here. The incident's present alert says nothing of a run that was about another.
  const { summary, severity } = incident.headline;
  const about =
    earlierTitle(incident, run) === null &&
    html`<div id="about">
      <p>${severityTag(severity)} ${summary !== title && brief(summary, 300)}</p>
      ${await whereItFires(service, incident)}
    </div>`;
  const body = html`${heading(title, dotted('Run', pipelineLink(service.pipelines, run.pipeline)), actions)} ${about}
    ${newer && notice('busy', 'This incident has a newer run.', link('runs', newer, 'Go to it'))}
    <div id="verdict" class="card verdict ${toneOf(status)}">
      ${verdict(run, nodes, held)}
      ${facts({
        Incident: HIDDEN_STATUSES.some((hidden) => hidden === incident.status)
          ? 'none'
          : link('incidents', incident.id, incidentStatus(incident)),
        [run.started_at === null ? 'Queued' : 'Started']: [
          time(frame.from),
          run.started_by !== AUTOMATIC && ` by ${personName(run.started_by)}`,
        ],
        Took: run.finished_at !== null && [elapsed(frame.to - frame.from), hasWaited && ', waiting included'],
        Tokens: usage.input_tokens + usage.output_tokens > 0 && tokens(usage),
        Cost: cost && costText(cost),
        'Side effects': sideEffects(nodes),
        Mode: incident.audience.mode === 'shadow' && 'shadow',
        'Pipeline version': html`<code>${run.pipeline_sha256.slice(0, 8)}</code>`,
      })}
    </div>
    ${
      pending.length > 0 &&
      section(
        'approvals',
        'Waiting for a decision',
        list(await approvalRows(store, pending.slice(0, APPROVALS_SHOWN))),
        pending.length > APPROVALS_SHOWN && html`<a href="${allPending}">More</a>`,
      )
    }
    ${evidenceSection(quotedEvidence(quotesOf(steps.toReversed())))}
    ${marksSection(reader, id, run.verdict?.offers ?? offersOf(steps), verdicts)}
    ${section('steps', 'Steps', roots.length > 0 ? timeline(roots, frame) : list([], 'No step has started.'))}`;
  return { title: `Run ${status}: ${title}`, body, isSettled: run.finished_at !== null };
}

/** An old version may no longer load, as when it names an agent that is gone. Its run is still worth showing. */
async function gatesOfRun({ catalog, service }: PageRequest, run: Run): Promise<Map<string, Gate>> {
  try {
    return gatesOf((await catalog.version(run.pipeline, run.pipeline_sha256)).steps);
  } catch (error) {
    service.log.debug(`a run is shown without its pipeline: ${messageOf(error)}`, { run: run.id });
    return new Map();
  }
}

/** One step with nothing cut short, and a page of what it holds. */
function stepPage(run: Run, node: Node, frame: Frame, page: number): Page {
  const { children, step } = node;
  const isLong = children.length > MOST_SIBLINGS;
  const shown = (isLong ? worstFirst(children) : children).slice((page - 1) * MOST_SIBLINGS, page * MOST_SIBLINGS);
  const links = pager({
    Previous: page > 1 && stepUrl(run.id, node, page - 1),
    Next: page * MOST_SIBLINGS < children.length && stepUrl(run.id, node, page + 1),
  });
  const order = isLong && `${number(children.length)} in all, worst first`;
  const body = html`${heading(fullLabelOf(node), dotted('Step', link('runs', run.id, `Run of ${run.pipeline}`)))}
    <div id="verdict" class="card verdict ${toneOf(step.status)}">
      <p class="why">${badge(step.status)} ${gauge(node)}</p>
      ${stepMarks(node, frame)} ${stepDetail(node, WHOLE)}
    </div>
    ${children.length > 0 && section('steps', 'What it holds', [timeline(shown, frame), links], order)}`;
  return { title: fullLabelOf(node), body, isSettled: run.finished_at !== null };
}
