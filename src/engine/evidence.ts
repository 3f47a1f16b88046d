// What a run's tool steps have found and its agents have quoted, as much of it as a card has room for.
import { stripVTControlCharacters } from 'node:util';
import { brief } from '../base/lines.js';
import type { Quote, StepResult } from './result.js';
import { groupBy } from '../base/values.js';

export const MOST_EVIDENCE_LINES = 3;
/** The source of a quote that no tool gave. */
export const PROMPT = 'prompt';
const MOST_FINDINGS = 3;
const LONGEST_SUMMARY = 400;
const LONGEST_LINE = 300;

export interface Evidence {
  tool: string;
  /** An agent chose the lines, and tocsin found them in what that tool gave. */
  isQuoted?: true;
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
  const latest = [...new Map(steps.filter(({ finished_at }) => finished_at).map((step) => [step.step, step])).values()];
  const found = new Map(
    latest
      .filter(isToolRead)
      .flatMap(findingOf)
      .map((each) => [JSON.stringify(each), each]),
  );
  const findings = [...found.values()]
    .sort((a, b) => Number(b.lines.length > 0) - Number(a.lines.length > 0))
    .slice(0, MOST_FINDINGS);
  const quoted = quotedEvidence(quotesOf(latest.toReversed()));
  // The first finding's first line, what agents quoted, a line of each other finding, and then whatever is left.
  const linesOf = (each: Evidence): { of: Evidence; line: string }[] => each.lines.map((line) => ({ of: each, line }));
  const firsts = findings.flatMap((each) => linesOf(each).slice(0, 1));
  const shown: typeof firsts = [];
  for (const next of [...firsts.slice(0, 1), ...quoted.flatMap(linesOf), ...firsts, ...findings.flatMap(linesOf)]) {
    const repeats = ({ of, line }: typeof next): boolean =>
      of.isQuoted || next.of.isQuoted
        ? line.includes(next.line) || next.line.includes(line)
        : of === next.of && line === next.line;
    if (shown.length < MOST_EVIDENCE_LINES && !shown.some(repeats)) shown.push(next);
  }
  return [...findings, ...quoted]
    .map((each) => ({ ...each, lines: shown.filter(({ of }) => of === each).map(({ line }) => line) }))
    .filter(({ summary, lines }) => summary || lines.length > 0);
}

/** The few that a message has room for: those from tools first, and otherwise in the order of `steps`. */
export function quotesOf(steps: readonly StepResult[]): Quote[] {
  const all = steps.flatMap(({ quotes = [] }) => quotes);
  const distinct = new Map(all.map((quote) => [quote.text, quote]));
  return [...distinct.values()]
    .sort((a, b) => Number(a.source === PROMPT) - Number(b.source === PROMPT))
    .slice(0, MOST_EVIDENCE_LINES);
}

/** By source. */
export function quotedEvidence(quotes: readonly Quote[] = []): Evidence[] {
  return [...groupBy(quotes, ({ source }) => source)].map(([tool, own]) => ({
    tool,
    isQuoted: true,
    summary: '',
    lines: own.map(({ text }) => lineOf(text)),
  }));
}

/** For a run's row, which holds nothing of it where no tool step has answered and no agent has quoted. */
export function storedEvidence(steps: readonly StepResult[]): { evidence?: Evidence[] } {
  return steps.some(hasEvidence) ? { evidence: evidenceOf(steps) } : {};
}

export function hasEvidence(step: StepResult): boolean {
  return isToolRead(step) || step.quotes !== undefined;
}

/** No step has answered but those that only looked. */
export function hasOnlyLooked(steps: readonly StepResult[]): boolean {
  return steps.every((step) => step.kind !== 'step' || !step.output || isToolRead(step));
}

function findingOf({ output, tool_calls: [call] = [] }: StepResult): Evidence[] {
  const { summary, evidence, source } = output ?? {};
  if (!call || typeof summary !== 'string' || !Array.isArray(evidence)) return [];
  // A runbook says nothing of this incident, and the card has its link already.
  if (call.name === 'runbooks/read') return [];
  const lines = evidence.slice(0, MOST_EVIDENCE_LINES).map(lineOf);
  const said = summary === evidence[0] ? '' : brief(summary, LONGEST_SUMMARY);
  return [{ tool: call.name, ...(typeof source === 'string' && { source: brief(source, 100) }), summary: said, lines }];
}

function lineOf(text: unknown): string {
  return brief(stripVTControlCharacters(String(text)), LONGEST_LINE);
}
