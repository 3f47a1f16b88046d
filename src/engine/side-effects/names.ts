// The names that a side effect uses, which a pause for maintenance is held against.
import { isRecord } from '../../base/values.js';
import { requestReferences, subjectPaths } from '../../pipeline/reads.js';
import type { Variables } from '../../pipeline/template/types.js';
import type { Step } from '../../pipeline/types.js';
import type { RenderedStep } from '../approvals/preview.js';
import type { Scope } from '../scope.js';
import { valueAt } from './binding.js';

/** The `api` of `/api/v1/…`, `/api/restart/web` and `api.example.com` is no service of that name. */
const API_PREFIX =
  /^(https?:\/\/[^/]+)\/api(?=\/v\d|\/[^/?]+\/[^/?])|^(https?:\/\/)api\.(?=[\w-]+\.(?:com|io|net|org)\b)/;
/** The `http` of a URL is not the job of that name. */
const SCHEME = /^https?:\/\//i;
/** As in a job or a hook called `restart-db`. */
const VERB = /^(?:restart|reboot|start|stop|kill|scale|drain|failover|rollback|deploy|flush)[-_]/i;
/** As in `db-0`, a StatefulSet's pod. */
const ORDINAL = /-\d+$/;

/**
 * The one-word values that it reads, and the words of its target and its request. Of a sentence in the request, only
 * what the pipeline's author wrote counts: an alert's summary or an agent's finding may mention anything.
 */
export function namesUsed(
  step: Step,
  scope: Scope,
  variables: Variables,
  { prompt, config }: RenderedStep,
  target: string | null,
): string[] {
  const { pipeline } = scope.run;
  const paths = [...subjectPaths(step, pipeline), ...requestReferences(step).map(({ path }) => path)];
  const read = [...scope.iterations.map(({ item }) => item), ...paths.map((path) => valueAt(variables, path))];
  const authored = new Set(textsIn([step.prompt?.source, step.config.written, pipeline.vars]).flatMap(wordsOf));
  const sent = textsIn([prompt, ...Object.values(config)])
    .flatMap(piecesOf)
    .flatMap((piece) => wordsOf(piece).filter((word) => isOneWord(piece) || authored.has(word)));
  const whole = [...read, target].filter(isOneWord);
  return [...new Set([...whole, ...[...whole.flatMap(piecesOf), target ?? ''].flatMap(wordsOf), ...sent])];
}

function isOneWord(value: unknown): value is string {
  return typeof value === 'string' && /^\S+$/.test(value);
}

/** A key counts too where it cannot be the name of a text field, as in `{ db: 0 }`. */
function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  if (Array.isArray(value)) return value.flatMap(textsIn);
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, each]) => (typeof each === 'string' ? [each] : [key, ...textsIn(each)]));
}

/** A URL's host, path segments and query values, each decoded, since one may be a sentence. */
function piecesOf(text: string): string[] {
  if (/\s/.test(text)) return [text];
  const pieces = text
    .replace(API_PREFIX, '$1$2')
    .replace(SCHEME, '')
    .split(/[/?&#=]/);
  return pieces.map((piece) => new URLSearchParams(`=${piece}`).get('') ?? piece);
}

/** `db.internal:5432` also gives `db.internal` and `db`. `payments-db` is one name. */
function wordsOf(text: string): string[] {
  return (text.match(/[\p{L}\p{N}_][\p{L}\p{N}_.:-]*/gu) ?? []).flatMap((match) => {
    const parts = match.split(':').flatMap((part) => [part, part.split('.', 1)[0] ?? '']);
    const words = [match, ...parts].map((word) => (/[.:]/.test(word.at(-1) ?? '') ? word.slice(0, -1) : word));
    return words.flatMap((word) => [word, word.replace(VERB, '').replace(ORDINAL, '')]).filter(Boolean);
  });
}
