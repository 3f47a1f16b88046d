import { brief, labelText } from '../base/lines.js';
import { isRecord, mapValues } from '../base/values.js';
import { printValue } from '../pipeline/template/index.js';

/** What people call an item of a `fan_out` or `loop`. The JSON of maps often begins alike, so cut short it would not tell them apart. */
export function itemName(item: unknown, longest: number): string {
  if (!isRecord(item)) return brief(printValue(item), longest);
  if ('fingerprint' in item && isRecord(item.labels)) return labelText(mapValues(item.labels, printValue), {}, longest);
  return brief(typeof item.title === 'string' && item.title ? item.title : printValue(item), longest);
}
