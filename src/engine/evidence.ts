// What a run's tool steps have found, as much of it as a card has room for.
import { stripVTControlCharacters } from 'node:util';
import { brief } from '../base/lines.js';
import type { StepResult } from './result.js';

export const MOST_EVIDENCE_LINES = 3;
const MOST_FINDINGS = 3;
const LONGEST_SUMMARY = 400;
const LONGEST_LINE = 300;

export interface Evidence {
  tool: string;
  /** What people call the entry of the config that answered. */
  source?: string;
  /** Empty where it would only repeat the first line. */
  summary: string;
  /** The log lines, events or figures that show it. */
  lines: string[];
}

/** The step called a tool with no model, and only read. A custom executor of the same name records no tool call. */
export function isToolRead({ executor, tool_calls, side_effect }: StepResult): boolean {
  return executor === 'tool' && tool_calls !== undefined && !side_effect;
}

/** Findings that have lines to show come first. Of a step in a `repeat`, the last round counts. */
export function evidenceOf(steps: readonly StepResult[]): Evidence[] {
  const latest = new Map(steps.filter((step) => isToolRead(step) && step.finished_at).map((step) => [step.step, step]));
  const found = new Map([...latest.values()].flatMap(findingOf).map((each) => [JSON.stringify(each), each]));
  const shown = [...found.values()]
    .sort((a, b) => Number(b.lines.length > 0) - Number(a.lines.length > 0))
    .slice(0, MOST_FINDINGS);
  // Each finding gets a line, and the first gets what is left.
  let spare = MOST_EVIDENCE_LINES - shown.filter(({ lines }) => lines.length > 0).length;
  return shown.map((each) => {
    const lines = each.lines.slice(0, 1 + spare);
    spare -= Math.max(0, lines.length - 1);
    return { ...each, lines };
  });
}

/** For a run's row, which holds nothing of it where no tool step has answered. */
export function storedEvidence(steps: readonly StepResult[]): { evidence?: Evidence[] } {
  return steps.some(isToolRead) ? { evidence: evidenceOf(steps) } : {};
}

/** No step has answered but those that only looked. */
export function hasOnlyLooked(steps: readonly StepResult[]): boolean {
  return steps.every((step) => step.kind !== 'step' || !step.output || isToolRead(step));
}

function findingOf({ output, tool_calls: [call] = [] }: StepResult): Evidence[] {
  const { summary, evidence, source } = output ?? {};
  if (!call || typeof summary !== 'string' || !Array.isArray(evidence)) return [];
  const lines = evidence
    .slice(0, MOST_EVIDENCE_LINES)
    .map((line) => brief(stripVTControlCharacters(String(line)), LONGEST_LINE));
  const said = summary === evidence[0] ? '' : brief(summary, LONGEST_SUMMARY);
  return [{ tool: call.name, ...(typeof source === 'string' && { source: brief(source, 100) }), summary: said, lines }];
}
