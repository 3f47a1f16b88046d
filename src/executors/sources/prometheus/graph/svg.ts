// Draws a graph. The console shows this as it is, and Slack gets it as a PNG.
import { truncate } from '../../../../base/text.js';
import type { Point } from '../client.js';
import { clockTime, figure, momentOf } from '../figures.js';
import { highest, lowest } from '../statistics.js';
import type { Graph } from './graph.js';

const [WIDTH, LEFT, RIGHT, TOP, BOTTOM, ROW] = [720, 60, 700, 56, 236, 20];
/** Okabe and Ito's, which colour-blind readers can tell apart, without the red of the threshold. */
const COLOURS = ['#0072b2', '#e69f00', '#009e73', '#cc79a7', '#56b4e9', '#000000'];
const [INK, MUTED, RULE, ALARM] = ['#1a202b', '#5a6475', '#dfe3e9', '#bd2328'];
const TICK_SECONDS = 600;
const LINE_CHARS = 92;

export function drawGraph({ title, span, began, lines, threshold, note }: Graph): string {
  const values = [...lines, ...(threshold ? [threshold] : [])].flatMap(({ points }) => points.map(([, v]) => v));
  const levels = levelsFor(lowest(values), highest(values));
  const [low = 0, high = 1] = [levels[0], levels.at(-1)];
  const x = (time: number): number => round(LEFT + ((time - span.start) / (span.end - span.start)) * (RIGHT - LEFT));
  const y = (value: number): number => round(BOTTOM - ((value - low) / (high - low)) * (BOTTOM - TOP));
  // A gap is not bridged, and `h0` with round caps makes a lone sample a dot.
  const path = (points: Point[], longestGap: number): string =>
    points
      .map(([time, value], index) => {
        const isJoined = time - (points[index - 1]?.[0] ?? -Infinity) <= longestGap;
        return isJoined ? `L${x(time)} ${y(value)}` : `M${x(time)} ${y(value)}h0`;
      })
      .join('');

  const firstTick = Math.ceil(span.start / TICK_SECONDS) * TICK_SECONDS;
  const ticks = Array.from({ length: 7 }, (_, n) => firstTick + n * TICK_SECONDS).filter((time) => time <= span.end);
  const start = x(Math.min(span.end, Math.max(span.start, began)));
  const legend = [
    ...lines.map(({ legend, points }, index) => ({
      style: `stroke="${COLOURS[index] ?? INK}" stroke-width="2.5"`,
      d: path(points, 1.5 * span.step),
      words: `${truncate(legend || 'value', LINE_CHARS - 14)}: ${figure(points.at(-1)?.[1] ?? NaN)}`,
    })),
    ...(threshold ? [threshold] : []).map(({ text, points }) => ({
      style: `stroke="${ALARM}" stroke-width="1.5" stroke-dasharray="6 5"`,
      d: path(points, span.end - span.start + 1),
      words: `threshold ${text}`,
    })),
  ];
  const rowAt = (index: number): number => BOTTOM + 44 + index * ROW;
  return picture(rowAt(legend.length + (note ? 1 : 0)) - 6, [
    label(12, 22, truncate(title, LINE_CHARS), INK),
    `<rect x="${start}" y="${TOP}" width="${round(RIGHT - start)}" height="${BOTTOM - TOP}" fill="#fdf0f0"/>`,
    ...levels.map((level) => stroke(`M${LEFT} ${y(level)}H${RIGHT}`, `stroke="${RULE}"`)),
    ...levels.map((level) => label(LEFT - 8, y(level) + 4, figure(level), MUTED, 'end')),
    ...ticks.map((time) => label(x(time), BOTTOM + 20, clockTime(time), MUTED, 'middle')),
    label(8, BOTTOM + 20, 'UTC', MUTED),
    began >= span.start ? stroke(`M${start} ${TOP - 6}V${BOTTOM}`, `stroke="${ALARM}"`) : '',
    label(start, TOP - 11, `alert began ${momentOf(began, span.end)}`, ALARM, start > WIDTH / 2 ? 'end' : 'start'),
    ...legend.toReversed().map(({ d, style }) => stroke(d, style)),
    ...legend.map(({ style, words }, n) => stroke(`M14 ${rowAt(n) - 4}h28`, style) + label(50, rowAt(n), words, INK)),
    note && label(50, rowAt(legend.length), note, MUTED),
  ]);
}

/** In place of a graph. */
export function drawNotice(words: string): string {
  return picture(44, [label(12, 27, truncate(words, LINE_CHARS + 10), MUTED)]);
}

/** Round values for the grid, from at or below `min` to at or above `max`. */
function levelsFor(min: number, max: number): number[] {
  // Three digits must tell the levels apart, and a flat line needs some room.
  const range = Math.max(max - min, Math.abs(max) / 25) || 1;
  const power = 10 ** Math.floor(Math.log10(range / 4));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 5 >= range) ?? 10);
  const first = Math.floor(min / step);
  return Array.from({ length: Math.max(1, Math.ceil(max / step) - first) + 1 }, (_, n) => (first + n) * step);
}

const round = (value: number): number => Math.round(value * 10) / 10;

function picture(height: number, parts: string[]): string {
  const size = `width="${WIDTH}" height="${height}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} viewBox="0 0 ${WIDTH} ${height}" font-family="Roboto, system-ui, sans-serif" font-size="13"><rect ${size} fill="#fff"/>${parts.join('')}</svg>`;
}

function stroke(d: string, style: string): string {
  return `<path d="${d}" fill="none" stroke-linecap="round" stroke-linejoin="round" ${style}/>`;
}

function label(x: number, y: number, words: string, colour: string, anchor = 'start'): string {
  // XML has no way to write most control characters, and those that reorder text could disguise it.
  const text = words.replace(/\p{C}/gu, ' ').replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);
  return `<text x="${x}" y="${round(y)}" fill="${colour}" text-anchor="${anchor}">${text}</text>`;
}
