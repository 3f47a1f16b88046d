// The keys by which side effects are told apart, from run to run.
import { keyOf } from '../../base/hash.js';
import { isRecord, mapStrings } from '../../base/values.js';
import { showDraft } from '../../pipeline/request/draft.js';
import type { Step } from '../../pipeline/types.js';
import type { Variables } from '../../pipeline/template/types.js';
import { FatalError, rendering } from '../errors.js';
import type { RenderedStep } from '../approvals/preview.js';
import type { Destination } from '../executor.js';
import type { RunInput } from '../host.js';

/** What a side effect acts on. `written` is its `writtenTarget`, and `sending.config` has its variables expanded. */
export function targetOf(
  written: string | null,
  { executor, prompt, config, draft }: RenderedStep,
  destination: Destination | null,
  { id, incident_id }: RunInput,
): string {
  if (written !== null) return keyOf(written);
  // Only the URL is expanded, so that a rotated token does not make a new target.
  const request = [
    executor,
    prompt,
    { ...showDraft(draft), url: config.url },
    ...(destination ? [destination.labels] : []),
  ];
  return keyOf(identityOf(mapStrings(request, (text) => text.replaceAll(id, '').replaceAll(incident_id ?? id, ''))));
}

export function writtenTarget({ safeguards: { target } }: Step, variables: Variables): string | null {
  const text = target && rendering('target', true, (options) => target.render(variables, options).trim());
  if (text === '') throw new FatalError('target: it came out empty');
  return text;
}

/** An item without what varies from run to run: an alert's values, and the order of an object's keys. */
export function identityOf(item: unknown): unknown {
  if (Array.isArray(item)) return item.map(identityOf);
  if (!isRecord(item)) return item;
  if (typeof item.fingerprint === 'string' && isRecord(item.labels)) return { fingerprint: item.fingerprint };
  const names = Object.keys(item).sort();
  return Object.fromEntries(names.map((name) => [name, identityOf(item[name])]));
}
