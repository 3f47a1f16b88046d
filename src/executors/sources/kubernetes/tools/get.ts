// `kubernetes/get`: one object in full, or a line for each of many.
import { stringify } from 'yaml';
import { oneLine, plural, truncate } from '../../../../base/text.js';
import { mapStrings } from '../../../../base/values.js';
import { notSentError } from '../../../errors.js';
import type { ToolOutput } from '../../source.js';
import type { KubeApi } from '../api.js';
import { type Kind, kindNamed, resourceOf } from '../kinds.js';
import { type KubeObject, type Pod, span, timeOf } from '../objects.js';
import { credentialsOf, hideEach, withoutCredentials } from '../redact.js';
import { isRolling, progressOf, stateOf } from '../state.js';

const MOST_LISTED = 100;
const MOST_CHARS = 24_000;

interface Input {
  kind: string;
  namespace?: string;
  name?: string;
  selector?: string;
}

export async function get(api: KubeApi, input: Input, signal: AbortSignal): Promise<ToolOutput> {
  const { namespace, name, selector } = input;
  const kind = kindNamed(input.kind);
  if (!resourceOf(kind).isClusterWide && namespace === undefined) throw notSentError(`a ${kind} needs a \`namespace\``);
  if (name === undefined) return list(api, kind, input, signal);
  if (selector !== undefined) throw notSentError('give a `name` or a `selector`, not both');
  const found = await api.get(kind, namespace, name, signal);
  const secrets = kind === 'Pod' ? credentialsOf(found as Pod) : [];
  const object = mapStrings(withoutCredentials(found), (text) => hideEach(text, secrets));
  const summary = `${kind} ${name}: ${stateOf(kind, object).text || 'found'}`;
  // The status comes before the spec, since it is the end that is cut.
  const { metadata, status, ...rest } = object as KubeObject & { status?: { images?: unknown } };
  delete status?.images;
  const yaml = stringify({ metadata, status, ...rest }, { lineWidth: 0 });
  const text = `${summary}\n${truncate(yaml, MOST_CHARS)}`;
  return { data: { summary, object, ...(isRolling(kind) && { rolled_out: progressOf(found).isDone }) }, text };
}

async function list(
  api: KubeApi,
  kind: Kind,
  { namespace, selector }: Input,
  signal: AbortSignal,
): Promise<ToolOutput> {
  const { items: all, cut } = await api.list(kind, namespace, { labelSelector: selector }, signal);
  const states = all.map((object) => ({ object, ...stateOf(kind, object) }));
  const troubled = states.filter(({ isWell }) => !isWell);
  const shown = [...troubled, ...states.filter(({ isWell }) => isWell)].slice(0, MOST_LISTED);
  const items = shown.map(({ object: { metadata }, text }) => ({
    name: metadata.name,
    state: truncate(oneLine(text), 160),
    age: span(api.clock.now() - timeOf(metadata.creationTimestamp)),
  }));
  const summary = [
    plural(all.length, kind, resourceOf(kind).plural),
    troubled.length > 0 && `${troubled.length} not ready`,
    cut && `not all were read (${cut})`,
    all.length > items.length && `${items.length} are listed; narrow them with \`selector\``,
  ]
    .filter(Boolean)
    .join(', ');
  const lines = items.map(({ name, state, age }) => [name, state, `${age} old`].filter(Boolean).join('  '));
  const data = { summary, count: all.length, not_ready: troubled.length, items, ...(cut && { inconclusive: summary }) };
  return { data, text: [summary, ...lines].join('\n'), evidence: lines.slice(0, troubled.length) };
}
