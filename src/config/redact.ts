import { unescape } from 'node:querystring';
import { RE2JS } from 're2js';
import type { Alert, Labels } from '../alerts/alert.js';
import { MASK, type Redact } from '../base/masker.js';
import { filterValues, mapValues } from '../base/values.js';
import { type Change, hideInJson, isJson, pairHider, type Span } from './redact-pairs.js';
import type { Config } from './types.js';
import { percentEncode } from '../base/text.js';

interface Redactor {
  /** For a `Masker`. Null when there is nothing to redact. */
  text: Redact | null;
  /** The alert as it may be stored and shown. */
  alert(alert: Alert): Alert;
}

// A shorter value is hidden only where it stands as a word, or `user=al` would eat into "critical".
const SHORTEST_INFIX = 8;
// A mask can bring a new match to light, as by making a word boundary.
const MOST_ROUNDS = 4;

export function createRedactor({ labels, patterns }: Config['redact']): Redactor {
  if (labels.length + patterns.length === 0) return { text: null, alert: (alert) => alert };
  const names = new Set(labels);
  const compiled = patterns.map((pattern) => RE2JS.compile(pattern));
  const matches = (text: string): Span[] => compiled.flatMap((pattern) => matchesOf(pattern, text));
  const hidePairs = pairHider(labels);
  const once: Change = (text) => {
    if (!isJson(text)) {
      const paired = hidePairs(text);
      return hide(paired, matches(paired));
    }
    // Token by token, so that it stays JSON. What a pattern matches after that reaches from a key into its value.
    const json = hideInJson(text, names, redact);
    const spans = matches(json);
    return spans.length > 0 ? hideInJson(json, names, (token) => token, spans) : json;
  };
  const redact: Change = (text) => {
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const masked = once(text);
      if (masked === text) break;
      text = masked;
    }
    return text;
  };
  return { text: Object.assign(redact, { fields: names }), alert: (alert) => hideInAlert(alert, names, redact) };
}

function matchesOf(pattern: RE2JS, text: string): Span[] {
  const spans: Span[] = [];
  if (!pattern.test(text)) return spans;
  for (const matcher = pattern.matcher(text); matcher.find();) {
    if (matcher.end() > matcher.start()) spans.push([matcher.start(), matcher.end()]);
  }
  return spans;
}

function placesOf(part: string, text: string): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(part); at !== -1; at = text.indexOf(part, at + part.length)) {
    spans.push([at, at + part.length]);
  }
  return spans;
}

/** Spans that overlap each other or an earlier mask become one mask, so masking twice changes nothing. */
function hide(text: string, spans: Span[]): string {
  if (spans.length === 0) return text;
  let masked = '';
  let done = 0;
  for (const [start, end] of spans.concat(placesOf(MASK, text)).sort((a, b) => a[0] - b[0])) {
    if (start >= done) masked += text.slice(done, start) + MASK;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

function hideInAlert({ query, ...alert }: Alert, names: Set<string>, redact: Change): Alert {
  const listed = [alert.labels, alert.annotations].flatMap((fields) =>
    Object.entries(fields).filter(([name, value]) => names.has(name) && value.trim()),
  );
  const spellings = [...new Set(listed.flatMap(([, value]) => spellingsOf(value)))];
  const change: Change = (text) =>
    redact(
      hide(
        text,
        spellings.flatMap((spelling) => placesOf(spelling, text).filter((span) => standsOut(span, text))),
      ),
    );
  const hideFields = (fields: Labels): Labels =>
    mapValues(fields, (value, name) => (names.has(name) && value ? MASK : change(value)));
  // A link with a mask in it would lead nowhere.
  const isClean = (link: string): boolean =>
    [link, unescape(link), unescape(unescape(link.replaceAll('+', ' ')))].every((text) => change(text) === text);
  return {
    ...alert,
    labels: hideFields(alert.labels),
    annotations: hideFields(alert.annotations),
    values: Object.fromEntries(Object.entries(alert.values).map(([series, value]) => [change(series), value])),
    links: filterValues(alert.links, isClean),
    ...(query && isClean(query) && { query }),
  };
}

/** As it is, inside a JSON string, and as JavaScript, browsers and Go put it into a URL. */
function spellingsOf(value: string): string[] {
  const whole = value.toWellFormed();
  const encoded = encodeURIComponent(whole);
  const strict = percentEncode(value);
  const inUrls = [encodeURI(whole), encoded, strict, strict.replaceAll('%20', '+'), encodeURIComponent(encoded)];
  const lowerCase = inUrls.map((text) => text.replace(/%[\dA-F]{2}/g, (escape) => escape.toLowerCase()));
  return [value, JSON.stringify(value).slice(1, -1), ...inUrls, ...lowerCase];
}

function standsOut([start, end]: Span, text: string): boolean {
  if (end - start >= SHORTEST_INFIX) return true;
  const joinsAt = (at: number): boolean => at > 0 && /^[a-z\d]{2}$/i.test(text.slice(at - 1, at + 1));
  const followsEscape = /%[\da-f]{2}$/i.test(text.slice(Math.max(0, start - 3), start));
  return (followsEscape || !joinsAt(start)) && !joinsAt(end);
}
