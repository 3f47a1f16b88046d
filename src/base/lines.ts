// What a message says, apart from how a channel shows it. Only the kinds of span that say so can become markup.
import { oneLine, truncate, utcMinute } from './text.js';

export type Span =
  | string
  | { bold: string }
  | { code: string }
  /** An emoji's short name, such as `warning`. */
  | { icon: string }
  /** An id in the chat channel, or `operator:<name>`. */
  | { person: string }
  | { link: string; label: string }
  /** Milliseconds since the epoch, shown in each reader's own time zone. */
  | { time: number }
  /** What a model may have written. With `inline`, it is shown on one line. */
  | { markdown: string; inline?: boolean }
  /** A user's template: its author's markup counts, and its data does not. */
  | { template: { text: string; isData: boolean }[] };

export type Line = Span[];

/** Foreign text on one line, so that it cannot pass for a line of ours. */
export function brief(text: string, max: number): string {
  return truncate(oneLine(text.slice(0, max * 4)), max);
}

/** Like `brief`, for Markdown. */
export function briefMarkdown(text: string, max: number): Span {
  return { markdown: truncate(text.trim(), max), inline: true };
}

/** A score as people read it: two digits, or three. It gets more where rounding would put it across its threshold. */
export function score(value: number, threshold: number | null = null): string {
  const short = value.toFixed(3).replace(/0$/, '');
  const exact = Number(value.toFixed(8));
  return threshold !== null && exact < threshold !== Number(short) < threshold ? String(exact) : short;
}

/** A share as people read it. Only none is 0%, and only all is 100%. */
export function share(part: number, whole: number = 1): string {
  const percent = Math.round((100 * part) / whole);
  if (percent === 0 && part > 0) return '<1%';
  return percent === 100 && part < whole ? '>99%' : `${percent}%`;
}

/** What people call someone, wherever the chat channel does not supply a name. */
export function personName(id: string): string {
  return id.replace(/^operator:/, '');
}

/** A span across a step back of the clock can come out negative, and then reads as none. */
export function duration(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  if (ms < 90_000) return `${Math.max(0, Math.round(ms / 1000))} s`;
  return minutes < 120 ? `${minutes} min` : `${Math.round(minutes / 60)} h`;
}

// These say where a fault is, so they are the last to be cut.
const LOCATING_LABELS = /^(?:alertname|service|app|namespace|cluster|env|environment|pod|instance|node|host|job)$/;

/** The labels that `known` does not already show. */
export function labelText(labels: Record<string, string>, known: Record<string, string>, max: number): string {
  const pairs = Object.entries(labels).filter(([name, value]) => known[name] !== value);
  pairs.sort(([a], [b]) => Number(LOCATING_LABELS.test(b)) - Number(LOCATING_LABELS.test(a)));
  const spelled = pairs.slice(0, 30).map(([name, value]) => `${truncate(name, 40)}=${truncate(value, 100)}`);
  return brief(spelled.join(', '), max);
}

/** Ends a list that leaves this many out. */
export function andMoreLines(left: number): Line[] {
  return left > 0 ? [[`… and ${left} more`]] : [];
}

export function joinSpans(spans: Span[], separator: string): Line {
  return spans.flatMap((span, index) => (index === 0 ? [span] : [separator, span]));
}

function plainSpan(span: Span): string {
  if (typeof span === 'string') return span;
  if ('bold' in span) return span.bold;
  if ('code' in span) return span.code;
  if ('markdown' in span) return span.inline ? oneLine(span.markdown) : span.markdown;
  if ('person' in span) return personName(span.person);
  if ('link' in span) return `${span.label}: ${span.link}`;
  if ('time' in span) return utcMinute(span.time);
  return 'template' in span ? span.template.map(({ text }) => text).join('') : '';
}

export function plainText(lines: readonly Line[]): string {
  return lines.map((line) => line.map(plainSpan).join('')).join('\n');
}

export function maskLines(lines: readonly Line[], mask: (text: string) => string): Line[] {
  const maskSpan = (span: Span): Span => {
    if (typeof span === 'string') return mask(span);
    if ('bold' in span) return { bold: mask(span.bold) };
    if ('code' in span) return { code: mask(span.code) };
    if ('markdown' in span) return { ...span, markdown: mask(span.markdown) };
    if ('link' in span) return { link: span.link, label: mask(span.label) };
    return 'template' in span ? { template: span.template.map((part) => ({ ...part, text: mask(part.text) })) } : span;
  };
  return lines.map((line) => line.map(maskSpan));
}
