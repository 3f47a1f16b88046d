import type { Labels } from '../alerts/alert.js';
import { truncate } from '../base/text.js';
import { UsageError } from './terminal.js';

export function labelsOf(pairs: string[]): Labels {
  const labels = new Map<string, string>();
  for (const pair of pairs) {
    const [, name, written = ''] = /^([^=]*[^=!])=(?!~)(.*)$/s.exec(pair) ?? [];
    if (name === undefined) throw new UsageError(`"${truncate(pair, 100)}" is not a label; write name=value`);
    // Copied from a page, a label often keeps its quotes.
    const value = /^"([^"]*)"$/.exec(written)?.[1] ?? written;
    if ((labels.get(name) ?? value) !== value) throw new UsageError(`the label ${name} is given twice`);
    labels.set(name, value);
  }
  return Object.fromEntries(labels);
}
