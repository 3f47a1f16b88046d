// A tool's result as a step's output.
import { tryParseJson, withExactIds } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import { hideLookalikes, hideLookalikesIn } from '../../base/lookalikes.js';
import type { Masker } from '../../base/masker.js';
import { truncate } from '../../base/text.js';
import { fit } from '../../engine/answers/tool-log.js';
import { MOST_EVIDENCE_LINES } from '../../engine/evidence.js';
import { textOf } from '../agent/tool-result.js';
import type { ToolResult } from './server.js';

const LONGEST_LINE = 1000;

type ToolStepOutput = { summary: string; text: string; evidence: string[] } & Record<string, unknown>;

export function outputOf(result: ToolResult, masker: Masker): ToolStepOutput {
  if (result.output) {
    const { data, text, evidence = [], source } = result.output;
    return { ...data, text: fit(text, LIMITS.toolResultChars, masker), evidence, ...(source && { source }) };
  }
  const whole = textOf(result);
  // Masked before it is cut, which could part a credential from its name.
  const text = fit(hideLookalikes(whole), LIMITS.toolResultChars, masker);
  const lines = text.split(/\r?\n/).filter((line) => line.trim());
  const [summary = '', ...rest] = lines.slice(0, MOST_EVIDENCE_LINES).map((line) => truncate(line, LONGEST_LINE));
  // Under a key of its own, so that no server can set `confidence` or `proceed`.
  const data =
    whole.length > LIMITS.httpReplyBytes
      ? null
      : (result.structuredContent ?? tryParseJson(withExactIds(whole)) ?? null);
  if (data === null || typeof data !== 'object') return { summary, text, evidence: [summary, ...rest], data };
  return {
    summary: truncate(lines.map((line) => line.trim()).join(' '), LONGEST_LINE),
    text,
    evidence: [],
    data: hideLookalikesIn(data),
  };
}
