// Why each pipeline does or does not get an alert, for `tocsin route` and tests.
import type { Labels } from '../alerts/alert.js';
import { labelOf, type Matcher } from '../alerts/matchers.js';
import { plural, truncate } from '../base/text.js';
import { type Candidate, createRouter, rank } from './route.js';
import type { Pipeline } from './types.js';

interface RouteExplanation {
  winner: Pipeline | null;
  /** Best first. One that `matches` lost only on rank. */
  losers: { pipeline: Pipeline; matches: boolean; reason: string }[];
}

export function explainRoute(pipelines: readonly Pipeline[], labels: Readonly<Labels>): RouteExplanation {
  const ranked = rank(pipelines);
  const winner = createRouter(pipelines)(labels);
  const best = ranked.find(({ pipeline }) => pipeline === winner);
  const triggered = ranked
    .filter((candidate) => candidate !== best)
    .map((candidate) => {
      const unmet = candidate.matchers.filter((matcher) => !matcher.test(labels));
      const matches = unmet.length === 0;
      const reason = matches && best ? whyOutranked(candidate, best) : unmet.map((m) => whyUnmet(m, labels)).join('; ');
      return { pipeline: candidate.pipeline, matches, reason };
    });
  const manual = pipelines
    .filter(({ trigger }) => !trigger)
    .map((pipeline) => {
      const reason = `it has no trigger, so only ${pipeline.schedule ? 'its schedule or ' : ''}a person starts it`;
      return { pipeline, matches: false, reason };
    });
  return { winner, losers: [...triggered, ...manual] };
}

function whyUnmet({ name, text }: Matcher, labels: Readonly<Labels>): string {
  const value = labelOf(labels, name);
  return `it needs ${text}, but ${name} is ${value ? JSON.stringify(truncate(value, 100)) : 'missing'}`;
}

function whyOutranked({ priority, matchers }: Candidate, best: Candidate): string {
  const rival = `it matches, but "${best.pipeline.name}"`;
  if (priority < best.priority) return `${rival} has a higher priority (${best.priority} against ${priority})`;
  return matchers.length < best.matchers.length
    ? `${rival} has more conditions (${best.matchers.length} against ${matchers.length})`
    : `${rival} has the same priority and also ${plural(matchers.length, 'condition')}, and its name sorts first`;
}
