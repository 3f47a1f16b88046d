// From something that happened, and the `notifications` entry for it, to messages. Nothing here does I/O or throws.
import { messageOf, truncate } from '../../base/text.js';
import { isRecord, mapStrings } from '../../base/values.js';
import type { RunReport } from '../../engine/host.js';
import type { RunResult } from '../../engine/result.js';
import { type Line, maskLines, plainText } from '../../base/lines.js';
import type { MessageKind } from '../../store/message.js';
import type { ConfigRenderOptions, ConfigTemplate } from '../../pipeline/request/config-template.js';
import { type Draft, draftData } from '../../pipeline/request/draft.js';
import type { Notification } from '../../pipeline/types.js';
import type { Part, Variables } from '../../pipeline/template/types.js';
import { authoredMentions } from './authored-mentions.js';
import { endingLines } from './endings.js';
import { findEntry, type NotificationSettings } from './entries.js';
import type { TemplateLinks } from './links.js';
import type { RelatedIncident } from '../../engine/related.js';

const LONGEST_TEXT = 20_000;
const BODY_FIELDS = [
  'status',
  'reason',
  'summary',
  'severity',
  'labels',
  'incident_id',
  'page_key',
  'incident_url',
  'run_url',
];

type Item = Notification | { channel: 'chat'; template: null; when: null };

export interface MessageSpec {
  kind: MessageKind;
  /** The first of these that the pipeline or the config defines is used. */
  entries: string[];
  /** The built-in text. */
  lines: Line[];
  /** Called only if an entry needs them. */
  variables(): Variables;
  seen?: RunReport['seen'];
  /** Whom to name, if the entry has no webhook and its templates name nobody. */
  lastResort?: string[];
}

export interface Composed {
  /** The entry that was used, or that could have been; null where there is none, as for a stopped run. */
  entry: string | null;
  kind: MessageKind;
  channel: 'chat' | 'webhook' | 'log';
  lines: Line[];
  text: string;
  /** A webhook's request; null if it could not be made. */
  request: Draft | null;
  page_key: string;
  /** In place of the incident's `mention`. */
  mention?: string[];
  /** Why a template or a request could not be rendered. */
  problem: string | null;
}

export function compose(spec: MessageSpec, settings: NotificationSettings): Composed[] {
  const { name: entry, items, isOwn } = findEntry(spec, settings);
  let known: Variables | undefined;
  // In a pipeline's own entry, its `vars` win over the paging variables of the same names.
  const variables = (): Variables =>
    (known ??= isOwn ? { ...settings.paging, ...spec.variables() } : { ...spec.variables(), ...settings.paging });
  const render = (item: Item): Composed[] => {
    const message = renderItem(item, spec, settings, variables);
    return message ? [{ ...message, entry }] : [];
  };
  const written = items.filter(({ channel }) => channel !== 'webhook' || !settings.shadow).flatMap(render);
  const builtIn = (): Composed[] => render({ channel: 'chat', template: null, when: null });
  if (spec.kind === 'approval') {
    // A template never replaces the request, since the request shows what is being approved.
    const added = written
      .filter(({ channel, problem, lines }) => channel !== 'chat' || problem || authoredParts(lines).length > 0)
      .map((each): Composed => (each.channel === 'chat' ? { ...each, kind: 'note' } : each));
    return [...builtIn(), ...added];
  }
  const messages = written.some(({ channel }) => channel === 'chat') ? written : [...builtIn(), ...written];
  const { lastResort } = spec;
  return lastResort && !messages.some(reachesSomeone)
    ? messages.map((each) => ({ ...each, mention: lastResort }))
    : messages;
}

/** What a user's template wrote. Empty for the built-in text. */
export function authoredParts(lines: Line[]): Part[] {
  return lines.flat().flatMap((span) => (typeof span !== 'string' && 'template' in span ? span.template : []));
}

/** It is a webhook, or its template names somebody. */
export function reachesSomeone(message: Composed): boolean {
  if (message.channel !== 'chat') return message.request !== null;
  return authoredMentions(message.lines).length > 0;
}

/** Null if its `when` is false. If `when` fails to evaluate it is sent, since a lost page is worse than a needless one. */
function renderItem(
  item: Item,
  spec: MessageSpec,
  settings: NotificationSettings,
  variables: () => Variables,
): Omit<Composed, 'entry'> | null {
  const problems: string[] = [];
  const hideSeen = (text: string): string => spec.seen?.text(text) ?? text;
  const attempt = <T>(what: string, render: () => T): T | null => {
    try {
      return render();
    } catch (error) {
      problems.push(`its ${what} could not be rendered: ${truncate(hideSeen(messageOf(error)), 300)}`);
      return null;
    }
  };
  const { template, when } = item;
  const channel = item.channel === 'webhook' || item.channel === 'log' ? item.channel : 'chat';
  if (when && attempt('when', () => when.test(variables())) === false) return null;
  const parts = template && attempt('template', () => bounded(template.parts(variables())));
  const lines = maskLines(parts?.some(({ text }) => text.trim()) ? [[{ template: parts }]] : spec.lines, (text) =>
    settings.masker.text(hideSeen(text)),
  );
  const text = plainText(lines);
  const { page_key } = settings.paging;
  const request =
    item.channel === 'webhook'
      ? attempt('config', () => requestOf(item.config, text, variables(), settings, spec))
      : null;
  return { kind: spec.kind, channel, lines, text, request, page_key, problem: problems.at(-1) ?? null };
}

function bounded(parts: Part[]): Part[] {
  const kept: Part[] = [];
  let room = LONGEST_TEXT;
  for (const { text, isData } of parts) {
    if (room <= 0) break;
    if (text) kept.push({ text: truncate(text, room), isData });
    room -= text.length;
  }
  return kept;
}

/** With no `json` of its own, a webhook carries the text under the key that chat tools read, and the facts beside it. */
function requestOf(
  config: ConfigTemplate,
  text: string,
  given: Variables,
  { masker, pipeline, paging }: NotificationSettings,
  { seen }: MessageSpec,
): Draft {
  // A key that the author keeps in `vars` is there to be sent.
  const isWritten = (printed: string): boolean =>
    !!pipeline?.settings.some(({ path, text }) => path.startsWith('vars.') && [text, `"${text}"`].includes(printed));
  // So is one that a step has fetched, if it is printed by itself, or outside the body and in no sentence.
  const unseen = (printed: string, inBody: boolean): string =>
    seen && (inBody || /\s/.test(printed)) && !seen.has(printed) ? seen.text(printed) : printed;
  const mask: ConfigRenderOptions['mask'] = (printed, [key]) =>
    isWritten(printed) ? printed : masker.credentials(unseen(printed, key === 'json'));
  // A step would refuse to send a masked value, but a page must go out even with one.
  const draft = config.render(given, { mask, allowsMasks: true });
  const variables: Variables = { ...given, page_key: paging.page_key };
  const request = draft.value;
  if (!isRecord(request) || request.json !== undefined || /^(?:GET|HEAD)$/i.test(String(request.method))) return draft;
  const facts = Object.fromEntries(
    BODY_FIELDS.map((name) => [name, mapStrings(variables[name] ?? null, masker.credentials, masker.credentials)]),
  );
  const json = { text, ...facts, pipeline: variables.pipeline_name ?? null, run_id: variables.pipeline_run_id ?? null };
  return { ...draft, value: { ...request, json: mapStrings(json, draftData) } };
}

interface EndedRun {
  result: RunResult;
  report: RunReport;
  /** What the message calls the incident. */
  title: string;
  links?: TemplateLinks;
  /** As it is now, in place of what the run last read. */
  related?: RelatedIncident[] | undefined;
}

/** Entries follow how the run ended, not its status. */
export function entriesFor({ result, report }: EndedRun): Pick<MessageSpec, 'kind' | 'entries'> {
  switch (result.ended_by?.action) {
    case 'escalate':
      return { kind: 'escalation', entries: ['escalate'] };
    case 'fail':
      return { kind: 'failure', entries: ['failure', 'escalate'] };
    case 'abort':
      return { kind: 'abort', entries: [report.endings[0]?.notification ?? 'notify', 'notify'] };
    case undefined:
      return { kind: 'ending', entries: ['complete'] };
    default:
      return { kind: 'ending', entries: [] };
  }
}

/** Every message that a run's ending sends. */
export function composeEnding(ending: EndedRun, settings: NotificationSettings): Composed[] {
  const { title, result, report, links, related } = ending;
  const variables = (): Variables => ({ ...report.variables(), ...links, ...(related && { related }) });
  const lines = endingLines(title, result, report);
  return compose({ ...entriesFor(ending), lines, variables, seen: report.seen }, settings);
}
