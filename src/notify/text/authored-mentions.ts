// The mentions that a template's author wrote, as in `<!here>` or `<@{{ owner }}>`.
import type { Line } from '../../base/lines.js';
import type { Part } from '../../pipeline/template/types.js';

// Slack notifies only by id, so a name in its place, or nothing, is no mention.
const MENTION = /<(?:@(?=[UW])|!subteam\^(?=S)|!(?=[a-z]))([A-Z0-9_]{2,}|here|channel|everyone)(?:\|[^<>]*)?>/g;

interface Found {
  person: string;
  start: number;
  end: number;
}

function find(parts: Part[]): Found[] {
  // Data can give the id, but never opens a mention.
  const text = parts.map(({ text, isData }) => (isData ? text.replace(/[<>@!]/g, ' ') : text)).join('');
  return [...text.matchAll(MENTION)].map(({ 0: whole, 1: person = '', index }) => ({
    person,
    start: index,
    end: index + whole.length,
  }));
}

function slice(parts: Part[], start: number, end: number): Part[] {
  let at = 0;
  return parts.flatMap(({ text, isData }) => {
    const kept = text.slice(Math.max(0, start - at), Math.max(0, end - at));
    at += text.length;
    return kept ? [{ text: kept, isData }] : [];
  });
}

export function authoredMentions(lines: Line[]): string[] {
  return lines
    .flat()
    .flatMap((span) =>
      typeof span !== 'string' && 'template' in span ? find(span.template).map(({ person }) => person) : [],
    );
}

/** The same words, with these people named but not notified. */
export function withoutMentionsOf(people: string[], lines: Line[]): Line[] {
  const mute = (parts: Part[]): Part[] => {
    const muted: Part[] = [];
    let done = 0;
    for (const { person, start, end } of find(parts).filter((each) => people.includes(each.person))) {
      muted.push(...slice(parts, done, start), { text: person, isData: true });
      done = end;
    }
    return [...muted, ...slice(parts, done, Infinity)];
  };
  return lines.map((line) =>
    line.map((span) => (typeof span !== 'string' && 'template' in span ? { template: mute(span.template) } : span)),
  );
}
