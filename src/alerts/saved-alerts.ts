// Alerts as people save or type them: a sender's body, a bare `{labels, annotations}` or a list, in JSON or YAML.
import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { LIMITS } from '../base/limits.js';
import { decodeFile } from '../base/small-file.js';
import { isRecord, toList } from '../base/values.js';
import { unreadable } from '../base/yaml/files.js';
import { fileProblem, LoadError, parseYaml, type Value } from '../base/yaml/index.js';
import { coerce } from '../base/yaml/scalars.js';
import { misspelledKey, type Source } from './alert.js';
import { BadBody, type Body, bodyOf, readJson } from './body.js';
import type { ListedAlert } from './listed-alert.js';

export interface SavedAlerts {
  source: Source;
  /** At least one, and each once. */
  alerts: ListedAlert[];
}

const LOOKS_LIKE_JSON = /^\s*(?:[[{]|\/\/)/;
const STRING_OR_COMMENT = /"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'|(?<![^\s,[{])\/\/.*/g;
const SHAPES = 'expected a webhook body of Alertmanager or Grafana, an alert with "labels", or a list of such alerts';

/** Throws a `LoadError` that says why there are no alerts to be had from it. */
export async function readAlertFile(
  path: string,
  maxBytes: number,
  now: number,
  from?: Readable,
): Promise<SavedAlerts> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (from ?? createReadStream(path)) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > maxBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw unreadable(path, 'file', error);
  }
  try {
    if (size > maxBytes) throw new BadBody(`it is larger than ${maxBytes} bytes (server.max_body_bytes)`);
    return alertsIn(parse(path, decodeFile(Buffer.concat(chunks))), now);
  } catch (error) {
    throw error instanceof BadBody ? new LoadError([fileProblem(path, error.message)]) : error;
  }
}

function parse(path: string, text: string): unknown {
  try {
    return readJson(Buffer.from(text));
  } catch (error) {
    if (LOOKS_LIKE_JSON.test(text)) {
      // The YAML reader would complain of its size, and hide what is wrong with it.
      if (text.length > LIMITS.yamlTokens) throw error;
      // YAML would take an editor's `// comment` for part of the next key.
      text = text.replace(STRING_OR_COMMENT, (found) => (found.startsWith('//') ? '' : found));
    }
  }
  const root = parseYaml({ path, text });
  root.source.throwIfAnyProblem();
  return asWritten(root);
}

/** Labels and annotations are text, so `1.10` stays as it is spelled. */
function asWritten(value: Value): unknown {
  if (value.items) return value.items.map(asWritten);
  if (value.fields) return Object.fromEntries([...value.fields].map(([key, field]) => [key, asWritten(field)]));
  const holder = value.parent?.key;
  return holder === 'labels' || holder === 'annotations' ? coerce(value, 'string') : value.plain();
}

/** Throws a `BadBody`. */
export function alertsIn(data: unknown, now: number): SavedAlerts {
  const isBody = isRecord(data) && ('alerts' in data || ('state' in data && !('labels' in data)));
  const body: Body = isBody
    ? bodyOf(data, now)
    : { ...bodyOf({ alerts: toList(data ?? []).map(checkHandWritten) }, now), source: 'manual' };
  if (body.alerts.length === 0) throw new BadBody(`it holds no alerts; ${SHAPES}`);
  const distinct = new Map<string, ListedAlert>();
  for (const listed of body.alerts) {
    if (!distinct.get(listed.alert.fingerprint)?.firing) distinct.set(listed.alert.fingerprint, listed);
  }
  return { source: body.source, alerts: [...distinct.values()] };
}

/** An alert that a person wrote. Unlike in a sender's body, a misspelled or missing key is an error. */
function checkHandWritten(alert: unknown): unknown {
  if (!isRecord(alert)) throw new BadBody(`it is not an alert; ${SHAPES}`);
  const mistake = misspelledKey(alert);
  if (mistake) throw new BadBody(mistake);
  if (!isRecord(alert.labels)) throw new BadBody(`an alert has no map of "labels"; ${SHAPES}`);
  return { startsAt: alert.starts_at, ...alert };
}
