// Single values, as people read them.
import type { Labels } from '../../../alerts/alert.js';
import { severityRank } from '../../../alerts/severity.js';
import { isoTime, utcMinute } from '../../../base/text.js';
import type { Usage } from '../../../engine/executor.js';
import { brief, duration } from '../../../base/lines.js';
import { type Content, html, type Html } from '../html.js';

export { personName } from '../../../base/lines.js';

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'plain';

const SLACK_FAULTS = ['unreachable', 'unauthorized', 'refusing', 'disconnected'];

const TONES: Record<Exclude<Tone, 'plain'>, string[]> = {
  good: ['completed', 'resolved', 'approved', 'delivered', 'up', 'ok', 'connected'],
  bad: ['failed', 'aborted', 'rejected', 'open', 'firing', 'down', 'damaged', 'hanging', 'problem', ...SLACK_FAULTS],
  warn: ['escalated', 'pending', 'waiting', 'paused', 'behind', 'incomplete'],
  busy: ['running', 'queued', 'starting', 'connecting', 'acknowledged'],
};

const MOST_LABELS = 40;

export function toneOf(status: string): Tone {
  return (Object.entries(TONES).find(([, statuses]) => statuses.includes(status))?.[0] ?? 'plain') as Tone;
}

/** A word and a sign beside the colour. */
export function badge(status: string, tone: Tone = toneOf(status)): Html {
  return html`<span class="badge ${tone}" data-status="${status}">${status}</span>`;
}

export function tag(text: Content, tone: Tone = 'plain'): Html {
  return html`<span class="tag ${tone}">${text}</span> `;
}

export function severityTag(severity: string | null | undefined): Content {
  return severity && tag(brief(severity, 30), severityRank(severity) === 0 ? 'bad' : 'plain');
}

export function labelTags(labels: Labels): Html {
  const pairs = Object.entries(labels);
  const shown = pairs.slice(0, MOST_LABELS).map(([name, value]) => tag(`${brief(name, 60)}=${brief(value, 120)}`));
  return html`<span class="labels"
    >${shown} ${pairs.length > MOST_LABELS && `and ${pairs.length - MOST_LABELS} more`}</span
  >`;
}

export function notice(tone: Tone, text: Content, aside: Content = null): Html {
  return html`<div class="notice ${tone}"><span>${text}</span>${aside}</div>`;
}

/** The script turns it into "14:05 (5 min ago)", so that the page itself does not change as time passes. */
export function time(at: number | string): Html {
  const iso = typeof at === 'number' ? isoTime(at) : at;
  return html`<time datetime="${iso}">${utcMinute(at)}</time>`;
}

/** Steps can be far quicker than anything that a message speaks of. */
export function elapsed(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < 10_000 ? `${(ms / 1000).toFixed(1)} s` : duration(ms);
}

/** With thousands apart. `toLocaleString` would load megabytes of locale data. */
export function number(value: number): string {
  return String(Math.round(value)).replace(/\B(?=(?:\d{3})+$)/g, ',');
}

export function percent(share: number): string {
  return `${Number((share * 100).toFixed(1))}%`;
}

export function tokens({
  input_tokens,
  output_tokens,
  cache_read_tokens: read,
  cache_write_tokens: written,
}: Usage): string {
  const cached = [
    read && `${number(read)} from the cache`,
    written && `${number(written)} written to the cache`,
  ].filter(Boolean);
  return `${number(input_tokens)} in${cached.length > 0 ? ` (${cached.join(', ')})` : ''}, ${number(output_tokens)} out`;
}

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function sentence(text: string): string {
  return capital(text) + (/[.!?…]$/.test(text) ? '' : '.');
}

/** Those that are there, with a dot between them. */
export function dotted(...parts: Content[]): Content {
  return parts.filter(Boolean).map((part, index) => [index > 0 && ' · ', part]);
}
