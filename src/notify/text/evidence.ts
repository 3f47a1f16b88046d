import { brief, type Line } from '../../base/lines.js';
import { type Evidence, PROMPT } from '../../engine/evidence.js';
import { earlierTitle } from '../../incidents/runs/run-headline.js';
import type { Incident, Run } from '../../store/tables.js';

/** What the incident's latest run has found so far. None if that run was about an alert which no longer leads. */
export function evidenceFor(incident: Incident, run: Run | undefined): Evidence[] {
  return run && earlierTitle(incident, run) === null ? ((run.verdict ?? run.activity)?.evidence ?? []) : [];
}

export function originOf({ tool, source, isQuoted }: Evidence): string {
  if (isQuoted) return tool === PROMPT ? "the agent's prompt (checked quote)" : `${brief(tool, 100)} (checked quote)`;
  return source ? `${tool}, ${source}` : tool;
}

export function evidenceLines(evidence: readonly Evidence[]): Line[] {
  return evidence.flatMap((each): Line[] => [
    [{ icon: 'mag' }, each.summary ? `${each.summary} (${originOf(each)})` : `From ${originOf(each)}:`],
    ...each.lines.map((code): Line => [{ code }]),
  ]);
}

export function cutShortLines(notes: readonly string[] | undefined): Line[] {
  return notes ? [[`Cut short: ${brief(notes.join('; '), 400)}`]] : [];
}
