import { share } from '../../../base/lines.js';
import { isBelow } from '../../../engine/gate.js';
import type { Gate } from '../../../pipeline/types.js';
import { html, type Html } from '../html.js';
import { number, percent } from '../parts/text.js';

/** Each is 0.05 wide, and the last holds the scores of exactly 1. */
const BINS = 21;
const [TOP, BASE] = [22, 102];
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const OTHER_THRESHOLDS = [0.5, 0.6, 0.7, 0.8, 0.9];

function xOf(score: number): string {
  return percent((score * (BINS - 1)) / BINS);
}

/** One gate's scores as a histogram, and how many would fall below other thresholds. At `Infinity` none passes. */
export function plot(name: string, gate: Gate, scores: readonly number[]): Html {
  const { confidence_threshold: threshold } = gate;
  const countBelow = (limit: number): number => scores.filter((score) => isBelow(score, limit)).length;
  const below = `${number(countBelow(threshold))} of ${number(scores.length)} below ${threshold}`;
  const isSet = threshold !== Infinity;
  const caption = isSet ? `${below}, where it would ${gate.on_low_confidence}` : 'no score has earned a pass yet';
  const limits = [...new Set([...OTHER_THRESHOLDS, threshold])].filter(Number.isFinite).sort((a, b) => a - b);
  const cells = (cell: (limit: number) => string | number): Html[] =>
    limits.map((limit) => html`<td class="${limit === threshold && 'chosen'}">${cell(limit)}</td>`);
  return html`<figure class="card padded plot">
    <figcaption><b>${name}</b> <span class="muted small">${caption}</span></figcaption>
    <svg role="img" aria-label="Scores of ${name}: ${caption}">
      ${bars(scores, threshold)}
      <line class="axis" x2="100%" y1="${BASE}" y2="${BASE}" />
      ${TICKS.map((tick) => html`<text x="${xOf(tick)}" y="${BASE + 15}" text-anchor="${tick ? 'middle' : 'start'}">${tick}</text>`)}
      ${isSet && thresholdLine(threshold)}
    </svg>
    <table class="small">
      <tr>
        <th scope="row">Threshold</th>
        ${cells((limit) => limit)}
      </tr>
      <tr>
        <th scope="row">Below it</th>
        ${cells((limit) => share(countBelow(limit), scores.length))}
      </tr>
    </table>
  </figure>`;
}

function thresholdLine(threshold: number): Html {
  return html`<line class="threshold" x1="${xOf(threshold)}" x2="${xOf(threshold)}" y1="2" y2="${BASE}" />
    <text
      x="${xOf(threshold)}"
      y="12"
      dx="${threshold < 0.5 ? 6 : -6}"
      text-anchor="${threshold < 0.5 ? 'start' : 'end'}"
    >
      threshold ${threshold}
    </text>`;
}

/** A threshold may fall inside a bin, whose bar then has two parts. */
function bars(scores: readonly number[], threshold: number): Html[] {
  const bins = Array.from({ length: BINS }, () => ({ warn: 0, good: 0 }));
  for (const score of scores) {
    const bin = bins[Math.floor(score * (BINS - 1) + 1e-9)];
    if (bin) bin[isBelow(score, threshold) ? 'warn' : 'good']++;
  }
  const unit = (BASE - TOP) / Math.max(...bins.map(({ warn, good }) => warn + good));
  return bins.flatMap((bin, index) => {
    const from = index / (BINS - 1);
    let top = BASE;
    return Object.entries(bin).flatMap(([tone, count]) => {
      if (count === 0) return [];
      const height = Math.max(2, Math.round(count * unit));
      top -= height;
      return html`<rect class="${tone}" x="${xOf(from + 0.003)}" width="${xOf(0.044)}" y="${top}" height="${height}">
        <title>${number(count)} from ${from.toFixed(2)}</title>
      </rect>`;
    });
  });
}
