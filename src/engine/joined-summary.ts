// A group's summary is those of its branches, which the run holds already. V8 keeps a sum of texts as pointers to its
// parts, and copies them only once the sum is searched. So it is made with `+`, and its parts are what is masked.
import { maskOutput } from './answers/reply.js';
import type { Output, StepKind } from './result.js';

type Rows = readonly { output: Output | null }[];

const GROUPS: readonly StepKind[] = ['parallel', 'fan_out', 'loop'];

export function joinedSummary(rows: Rows): string {
  let joined = '';
  for (const { output } of rows) {
    if (typeof output?.summary === 'string' && output.summary) joined += (joined && '\n') + output.summary;
  }
  return joined;
}

/** Masks the output of any kind of entry. */
export function maskRecorded(kind: StepKind, output: Output, mask: (output: Output) => Output): Output {
  if (!GROUPS.includes(kind)) return maskOutput(output, mask);
  const masked = maskOutput({ ...output, summary: '' }, mask);
  masked.summary = joinedSummary((masked.branches ?? []) as Rows);
  return masked;
}
