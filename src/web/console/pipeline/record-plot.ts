// How often a step was right at each score, with intervals.
import { share } from '../../../base/lines.js';
import { brief } from '../../../base/lines.js';
import { plural } from '../../../base/text.js';
import { BANDS, marksIn, type Tally, tallyOf, tallyText } from '../../../engine/trust/bands.js';
import { interval } from '../../../engine/trust/binomial.js';
import { missingMarks } from '../../../engine/trust/standing.js';
import { staleDays } from '../../../incidents/marks/track-record.js';
import type { Pipeline } from '../../../pipeline/types.js';
import { precisionGates } from '../../../pipeline/walk.js';
import { type Content, html, type Html, pathTo, withQuery } from '../html.js';
import { list, section } from '../parts/blocks.js';
import { dotted, percent, tag, time } from '../parts/text.js';
import type { ShownRecord } from './track-records.js';

const [TOP, BASE] = [24, 154];
/** Shares of the width. The rates' labels stand to the left. */
const [LEFT, RIGHT] = [0.12, 0.98];
const SCORE_TICKS = [0, 0.2, 0.4, 0.6, 0.8, 1];
const RATE_TICKS = [0, 0.5, 1];

const xOf = (score: number): string => percent(LEFT + score * (RIGHT - LEFT));
const yOf = (rate: number): number => Math.round(BASE - rate * (BASE - TOP));

export function trackRecordSection(pipeline: Pipeline, records: ShownRecord[], now: number): Html {
  const plots = (isCurrent: boolean): Html[] =>
    records.filter((record) => record.isCurrent === isCurrent).map((record) => recordPlot(record, now));
  const unmarked = precisionGates(pipeline.steps)
    .filter(({ name }) => !records.some((record) => record.name === name && record.minPrecision !== null))
    .map(
      ({ name, gate }) =>
        html`<p class="card padded">
          <b>${name}</b> has no marks for today's prompt. ${notEarned([], gate.min_precision)}
        </p>`,
    );
  const [current, earlier] = [[...unmarked, ...plots(true)], plots(false)];
  const body = html`<div class="stack">
    ${current.length > 0 ? current : list([], "No verdict of today's prompts has been marked.")}
    ${
      earlier.length > 0 &&
      html`<details id="earlier-records">
        <summary>Earlier prompts</summary>
        <div class="stack">${earlier}</div>
      </details>`
    }
  </div>`;
  const queue = withQuery(pathTo('marks'), { pipeline: pipeline.name });
  return section('track-record', 'Track record', body, html`<a href="${queue}">Mark verdicts</a>`);
}

function recordPlot(record: ShownRecord, now: number): Html {
  const { name, kind, models, prompt_key, marks, minPrecision, threshold } = record;
  const total = tallyText(tallyOf(marks));
  const about = dotted(
    kind !== 'step' && 'the group',
    brief(models.join(', '), 200),
    `prompt ${prompt_key.slice(0, 8)}`,
    total,
  );
  const tallies = Array.from({ length: BANDS }, (_, band) => tallyOf(marksIn(marks, band)));
  return html`<figure class="card padded plot record">
    <figcaption><b>${name}</b> <span class="muted small">${about}</span></figcaption>
    <svg role="group" aria-label="How often ${name} was right at each score">
      <g aria-hidden="true">
        ${RATE_TICKS.map((rate) => html`${across('axis', rate)}<text y="${yOf(rate) + 4}">${share(rate)}</text>`)}
        ${SCORE_TICKS.map((tick) => html`<text x="${xOf(tick)}" y="${BASE + 18}" text-anchor="middle">${tick}</text>`)}
        <line class="axis" x1="${xOf(0)}" x2="${xOf(1)}" y1="${BASE}" y2="${TOP}" />
        ${minPrecision !== null && across('threshold', minPrecision)}
        ${threshold !== null && html`<line class="threshold" x1="${xOf(threshold)}" x2="${xOf(threshold)}" y1="${TOP}" y2="${BASE}" />`}
      </g>
      ${tallies.map((tally, band) => tally.marks > 0 && point(tally, band))}
    </svg>
    <p class="muted small">How often it was right, by its score. On the diagonal, a score means what it says.</p>
    ${standing(record, now)}
  </figure>`;
}

function across(style: string, rate: number): Html {
  return html`<line class="${style}" x1="${xOf(0)}" x2="${xOf(1)}" y1="${yOf(rate)}" y2="${yOf(rate)}" />`;
}

function point({ right, marks }: Tally, band: number): Html {
  const [low, high] = interval(right, marks);
  const x = xOf((band + 0.5) / BANDS);
  const scores = `Scores from ${band / BANDS} to ${band === BANDS - 1 ? '' : 'under '}${(band + 1) / BANDS}`;
  return html`<g class="rate" role="img">
    <title>${scores}: ${tallyText({ right, marks })}, interval ${share(low)} to ${share(high)}</title>
    <line x1="${x}" x2="${x}" y1="${yOf(low)}" y2="${yOf(high)}" />
    <circle cx="${x}" cy="${yOf(right / marks)}" r="4" />
    <text x="${x}" y="${band % 2 === 0 ? 1 : 13}">${right}/${marks}</text>
  </g>`;
}

function standing({ marks, minPrecision, threshold }: ShownRecord, now: number): Content {
  if (minPrecision === null) return null;
  if (threshold === null) return html`<p>${notEarned(marks, minPrecision)}</p>`;
  const passing = marks.filter(({ score }) => score >= threshold);
  return html`<p>
    ${tag('Earned', 'good')} Scores from ${threshold} meet min_precision ${minPrecision}. The latest mark on one is from
    ${time(passing[0]?.at ?? now)}.
    ${staleDays(passing, now) !== undefined && html`${tag('Stale', 'warn')} Unless someone marks what passes, the gate cannot see it go bad.`}
  </p>`;
}

function notEarned(marks: ShownRecord['marks'], minPrecision: number): Html {
  const score = marks.length > 0 ? Math.max(...marks.map((mark) => mark.score)) : 1;
  const missing = plural(missingMarks(marks, score, minPrecision), 'more Right mark');
  return html`${tag('Not earned', 'warn')} No answer passes min_precision ${minPrecision} yet. It takes ${missing} at
  its highest score.`;
}
