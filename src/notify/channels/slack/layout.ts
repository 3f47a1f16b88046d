// Fits a message into Slack's limits, and says so where something had to go.
import type { Line } from '../../../base/lines.js';
import { FENCE } from './markdown.js';
import { escape } from './escape.js';
import { cut, muteMentions, markup, withoutChannelWide } from './mrkdwn.js';

/** Slack has refused about 11,000 characters of blocks, and does not publish the limit. */
const BLOCKS_CHARS = 7800;
const SECTION_CHARS = 2900;
/** `chat.update` refuses more than 4,000. */
const TEXT_CHARS = 3000;
const EXACT_CHARS = 4500;
const FOOTER_CHARS = 1200;
const MARKING_CHARS = 1000;
const GRAPH_CHARS = 600;
/** What rows leave for the lines above them, if those need it. */
const LINES_CHARS = 3500;
const SECTION_JSON_CHARS = 70;
/** For the JSON around the sections, and the note that something was left out. */
const SPARE_CHARS = 700;

/** Left to itself, Slack turns names in the top-level text into mentions, and fetches the links in it. */
export const AS_TEXT = { parse: 'none', link_names: false };
export const NO_PREVIEWS = { unfurl_links: false, unfurl_media: false };

export interface Button {
  action:
    | 'approve'
    | 'reject'
    | 'acknowledge'
    | 'rerun'
    | 'silence'
    | 'hint'
    | 'note'
    | 'close'
    | 'right'
    | 'wrong'
    | 'cause';
  label: string;
  value: string;
  style?: 'primary' | 'danger';
}

/** Lines with buttons of their own. */
export interface Row {
  lines: Line[];
  buttons?: Button[];
}

export interface SlackMessage {
  /** As markup. They come first, so that no cut can take them. */
  mentions?: string[];
  lines: Line[];
  /** Below the lines. Each is shown, cut to its share of the room. */
  rows?: Row[];
  /** Shown character for character, or else marked as cut. */
  exact?: { heading: Line; text: string };
  /** A graph in words, shown where its image is not. */
  graph?: string | undefined;
  footer?: Line[];
  buttons?: Button[];
  /** A row of its own, so that nobody takes Right and Wrong for a decision. */
  marking?: { lines: Line[]; buttons: Button[] } | undefined;
  /** Where the whole of it can be read. */
  fullUrl: string | null;
  /** It is the card of several incidents. */
  isShared?: boolean;
  shadow?: boolean | undefined;
  /** Another post has named `@here` and `@channel` for it. */
  announced?: boolean;
}

interface Body {
  /** What a notification or a screen reader shows. */
  text: string;
  blocks: object[];
}

// Without `verbatim`, Slack turns a bare @here into a mention.
const mrkdwn = (text: string): object => ({ type: 'mrkdwn', text, verbatim: true });
const section = (text: string): object => ({ type: 'section', text: mrkdwn(text) });

export function sizeOf(value: unknown): number {
  return JSON.stringify(value).length;
}

/** Cut until it takes at most `room` characters as JSON. */
function fit(text: string, room: number): string {
  let kept = cut(text, room);
  while (kept.length > 1 && sizeOf(kept) > room)
    kept = cut(kept, Math.max(1, Math.floor((kept.length * room) / sizeOf(kept)) - 1));
  return kept;
}

function markupOf({ shadow }: SlackMessage, lines: Line[] = []): string[] {
  return lines.map((line) => (shadow ? muteMentions(markup(line)) : markup(line)));
}

function textOf(view: SlackMessage): string {
  const text = [...new Set(view.mentions), markupOf(view, view.lines).join('\n')].join(' ');
  return (view.announced ? withoutChannelWide(text) : text).trim() || '(empty)';
}

function readMoreLine({ fullUrl }: SlackMessage, what: string): string {
  return `:scissors: ${what} ${fullUrl ? markup([{ link: fullUrl, label: 'Read the whole' }]) : "Read the whole in tocsin's console"}`;
}

/** Pieces that each fit a section, broken between lines where that is possible. */
function splitSections(text: string): string[] {
  const found: string[] = [];
  for (let rest = text; rest;) {
    const most = rest.length > SECTION_CHARS ? cut(rest, SECTION_CHARS).length - 1 : rest.length;
    const end =
      (most < rest.length && rest.lastIndexOf('\n', most) > most / 2 ? rest.lastIndexOf('\n', most) : most) ||
      SECTION_CHARS;
    found.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  return found.filter((piece) => piece.trim());
}

/** Code that is cut, or that goes on in the next section, is closed there and opened again. */
function closeFences(pieces: string[]): string[] {
  let isOpen = false;
  return pieces.map((piece) => {
    const text = isOpen ? FENCE + piece : piece;
    isOpen = text.split(FENCE).length % 2 === 0;
    return isOpen ? text + FENCE : text;
  });
}

export function fitsExactly(text: string): boolean {
  return fit(escape(text), EXACT_CHARS - 100) === escape(text);
}

function exactBlocks(view: SlackMessage): object[] {
  if (!view.exact) return [];
  const whole = escape(view.exact.text);
  const text = fit(whole, EXACT_CHARS);
  // A backtick could close the fence, and what followed would be formatted.
  const block = (piece: string): object =>
    text.includes('`')
      ? { type: 'section', text: { type: 'plain_text', text: piece, emoji: false } }
      : section(`\`\`\`${piece}\`\`\``);
  const warning =
    text === whole ? [] : [section(readMoreLine(view, '*This does not fit here, so you are seeing only its start.*'))];
  return [section(markup(view.exact.heading)), ...splitSections(text).map(block), ...warning];
}

function graphBlocks({ graph }: SlackMessage, image: string | undefined): object[] {
  if (!graph) return [];
  if (image) return [{ type: 'image', slack_file: { id: image }, alt_text: graph }];
  return [{ type: 'context', elements: [{ type: 'plain_text', text: cut(escape(graph), GRAPH_CHARS), emoji: false }] }];
}

function contextBlock(view: SlackMessage, lines: Line[] | undefined, room: number): object[] {
  const text = fit(markupOf(view, lines).filter(Boolean).join('\n'), room);
  return text ? [{ type: 'context', elements: [mrkdwn(text)] }] : [];
}

function actionsBlock(buttons: Button[] = []): object[] {
  const elements = buttons.map(({ action, label, value, style }) => ({
    type: 'button',
    action_id: action,
    text: { type: 'plain_text', text: label },
    value,
    style,
  }));
  return elements.length > 0 ? [{ type: 'actions', elements }] : [];
}

function closingBlocks(view: SlackMessage): object[] {
  return [
    ...exactBlocks(view),
    ...contextBlock(view, view.footer, FOOTER_CHARS),
    ...actionsBlock(view.buttons),
    ...contextBlock(view, view.marking?.lines, MARKING_CHARS),
    ...actionsBlock(view.marking?.buttons),
  ];
}

function rowBlocks(view: SlackMessage, room: number): object[] {
  const rows = (view.rows ?? []).map(({ lines, buttons }) => ({
    text: markupOf(view, lines).join('\n'),
    actions: actionsBlock(buttons),
  }));
  let left = room - sizeOf(rows.map(({ actions }) => actions)) - rows.length * SECTION_JSON_CHARS;
  // The shortest first, so that what they do not need goes to the others.
  for (const [at, row] of rows.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    row.text = fit(row.text, Math.min(SECTION_CHARS, Math.floor(left / (rows.length - at))));
    left -= sizeOf(row.text);
  }
  return rows.flatMap(({ text, actions }) => [...(text ? closeFences([text]).map(section) : []), ...actions]);
}

function withRows(view: SlackMessage): string {
  return [
    textOf(view),
    ...markupOf(
      view,
      view.rows?.flatMap(({ lines }) => lines),
    ),
  ].join('\n');
}

/** `image` is the id of the file that shows its graph. */
export function layOut(view: SlackMessage, image?: string): Body {
  const whole = textOf(view);
  const last = closingBlocks(view);
  const closing = [
    ...rowBlocks(view, BLOCKS_CHARS - SPARE_CHARS - sizeOf(last) - Math.min(sizeOf(whole), LINES_CHARS)),
    ...last,
  ];
  const text = fit(whole, Math.max(500, BLOCKS_CHARS - SPARE_CHARS - sizeOf(closing)));
  const note = text === whole ? [] : [section(readMoreLine(view, 'The rest was left out, for length.'))];
  const opening = [...closeFences(splitSections(text)).map(section), ...note];
  const withGraph = [...opening, ...graphBlocks(view, image), ...closing];
  const blocks = sizeOf(withGraph) <= BLOCKS_CHARS ? withGraph : [...opening, ...closing];
  return { text: cut(withRows(view), TEXT_CHARS), blocks };
}

/** For when Slack has refused the blocks. It has no buttons, so it says where to go. */
export function layOutPlain(view: SlackMessage): Body {
  const parts = [
    cut(withRows(view), TEXT_CHARS - 600),
    cut(markupOf(view, view.footer).join('\n'), 600),
    readMoreLine(view, 'This is the short form.'),
  ];
  return { text: cut(parts.filter(Boolean).join('\n'), TEXT_CHARS + 900), blocks: [] };
}
