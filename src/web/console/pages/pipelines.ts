import { z } from 'zod';
import { plural } from '../../../base/text.js';
import { costText } from '../../../engine/cost/cost.js';
import { RUN_STATUSES } from '../../../engine/result.js';
import { checked } from '../../api/endpoint.js';
import { brief } from '../../../base/lines.js';
import { found } from '../../../incidents/refusal.js';
import { type Content, html, type Html, pathTo, withQuery } from '../html.js';
import type { Page, PageRequest } from '../page.js';
import { facts, heading, list, section, verbatim } from '../parts/blocks.js';
import { link, row } from '../parts/rows.js';
import { badge, notice, number, percent, time, tokens, toneOf } from '../parts/text.js';
import { type Figures, figuresOf } from '../pipeline/figures.js';
import { graph, triggerOf } from '../pipeline/graph.js';
import { plot } from '../pipeline/plot.js';
import { trackRecordSection } from '../pipeline/record-plot.js';
import { startForm } from '../pipeline/start-form.js';
import { recordsOf } from '../pipeline/track-records.js';
import { gatesOf } from '../run/tree.js';
import { NOT_LOADING } from './status.js';
import { scheduleViews } from '../../../incidents/schedules/schedule-view.js';
import { scheduleSection } from '../pipeline/schedule.js';

/** How many of the latest runs the figures cover. */
const WINDOWS = [100, 500, 2000] as const;
const querySchema = z.strictObject({ runs: z.coerce.number().int().min(1).max(WINDOWS[2]).default(WINDOWS[0]) });

export function pipelinesPage({ catalog, service }: PageRequest): Page {
  const pipelines = catalog.all().sort((a, b) => (a.name < b.name ? -1 : 1));
  const rows = pipelines.map((pipeline, index) => {
    const mode = pipeline.mode ?? service.config.mode;
    return row({
      id: `pipeline-${index}`,
      status: badge(mode, mode === 'live' ? 'good' : 'plain'),
      title: link('pipelines', pipeline.name),
      text: brief(pipeline.description, 300),
      small: triggerOf(pipeline),
      aside: html`<a href="${withQuery(pathTo('runs'), { pipeline: pipeline.name })}">Runs</a>`,
    });
  });
  const body = html`${heading('Pipelines')} ${outOfDate(catalog)} ${list(rows, 'No pipeline is loaded.')}`;
  return { title: 'Pipelines', body, isSettled: true };
}

export async function pipelinePage({ catalog, service, worker, reader, id, query }: PageRequest): Promise<Page> {
  const { runs: window } = checked(querySchema, query);
  const pipeline = found(catalog.named(id), `pipeline named "${id}"`);
  const [schedule] = await scheduleViews(service, [pipeline], worker.paused);
  const figures = await figuresOf(service, id, window);
  const records = await recordsOf(service.store, pipeline, figures.setups, service.clock.now());
  const plots = [...gatesOf(pipeline.steps)].flatMap(([name, gate]) => {
    const scores = figures.scores.get(name);
    const earned =
      records.find((record) => record.name === name && record.minPrecision !== null)?.threshold ?? Infinity;
    const threshold = Math.max(gate.confidence_threshold, gate.min_precision === null ? 0 : earned);
    return scores ? [plot(name, { ...gate, confidence_threshold: threshold }, scores)] : [];
  });
  const windows = WINDOWS.map(
    (runs) =>
      html`<a
        class="button"
        href="${withQuery(pathTo('pipelines', id), { runs })}"
        aria-current="${String(runs === window)}"
        >${number(runs)} runs</a
      >`,
  );
  const covered =
    figures.since !== null && html`The latest ${plural(figures.runs, 'run')}, from ${time(figures.since)}`;
  const body = html`${heading(id, `Pipeline · ${pipeline.mode ?? service.config.mode}`, windows)} ${outOfDate(catalog)}
    <p>${pipeline.description}</p>
    ${startForm(reader, pipeline, pipeline.mode ?? service.config.mode)}
    <div class="halves">
      <div>
        ${scheduleSection(schedule)}
        ${section('endings', 'Endings', figures.runs > 0 ? endings(id, figures) : list([], 'It has not run yet.'), covered)}
        ${trackRecordSection(pipeline, records, service.clock.now())}
        ${section('scores', 'Scores at each gate', plots.length > 0 ? html`<div class="stack">${plots}</div>` : list([], 'No gate has seen a score yet.'), "Against today's thresholds")}
      </div>
      ${section('graph', 'Steps', graph(pipeline))}
    </div>
    <details id="source">
      <summary>Source, version <code>${pipeline.sha256.slice(0, 8)}</code></summary>
      ${verbatim('YAML', service.masker.text(pipeline.source))}
      ${pipeline.shared.map(({ name, text }) => verbatim(`Shared steps: ${name}`, service.masker.text(text)))}
    </details>`;
  return { title: id, body, isSettled: true };
}

function outOfDate({ problem }: PageRequest['catalog']): Content {
  const why = html`<a href="./status#problems">See why</a>`;
  return (
    problem && html`<div id="out-of-date">${notice('bad', `${NOT_LOADING} That is what you see here.`, why)}</div>`
  );
}

function endings(pipeline: string, { runs, statuses, counted, usage, cost }: Figures): Html {
  const rows = RUN_STATUSES.flatMap((status) => {
    const count = statuses.get(status);
    if (!count) return [];
    return html`<a class="ending ${toneOf(status)}" href="${withQuery(pathTo('runs'), { pipeline, status })}">
      <span>${badge(status)}</span>
      <svg aria-hidden="true"><rect width="${percent(count / runs)}" y="3" height="8" rx="2" /></svg>
      <b>${number(count)}</b>
    </a>`;
  });
  const total = usage.input_tokens + usage.output_tokens;
  return html`<div class="card padded stack">
    <div>${rows}</div>
    ${facts({ Tokens: tokens(usage), 'Tokens a run': counted > 0 && number(total / counted), Cost: cost && costText(cost) })}
  </div>`;
}
