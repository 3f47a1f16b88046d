// Holds an answer to its evidence. This runs live, and its finding is journaled with the attempt: a replay has only
// what was kept of the results, and must not come to another decision.
import type { Masker } from '../../base/masker.js';
import { plural, truncate } from '../../base/text.js';
import { isRecord, toList } from '../../base/values.js';
import type { Quote } from '../result.js';
import { type Evidence, sourcesOf } from './quote-sources.js';
import { isTrivial, squeezed, unwrapped } from './quote-text.js';

const MOST_QUOTES = 50;
const LONGEST_QUOTE_CHARS = 4000;
const MOST_KEPT = 10;
const LONGEST_KEPT_CHARS = 600;
const MOST_NAMED = 3;

export interface QuoteCheck {
  quotes?: Quote[];
  /** Why the answer may pass no gate, and what the agent is told for its second try. */
  unfounded?: { problem: string; feedback: string };
}

interface Demands {
  /** A quote that is not found counts against the answer. */
  isStrict: boolean;
  /** So does having none from a tool. */
  needsTool: boolean;
  /** So does having none at all. */
  needsAny: boolean;
}

export function checkQuotes(
  given: unknown,
  evidence: Evidence,
  { isStrict, needsTool, needsAny }: Demands,
  masker: Masker,
): QuoteCheck {
  const texts = [...new Set(toList(given ?? []).map(textOf))].filter(Boolean);
  const sources = texts.length > 0 ? sourcesOf(evidence, masker) : [];
  const missing: string[] = [];
  const found: (Quote & { isFromTool: boolean })[] = [];
  const checked = texts.filter(({ length }) => length <= LONGEST_QUOTE_CHARS).slice(0, MOST_QUOTES);
  for (const text of checked.map(masker.text)) {
    const quote = squeezed(text);
    const source = sources.find((each) => each.has(quote) && !each.echoes(quote));
    if (!source && !sources.some((each) => each.has(quote))) missing.push(text);
    else if (source && !isTrivial(quote)) found.push({ text, source: source.name, isFromTool: source.isTool });
  }

  const check: QuoteCheck = {};
  if (found.length > 0) {
    check.quotes = found
      .toSorted((a, b) => Number(b.isFromTool) - Number(a.isFromTool))
      .slice(0, MOST_KEPT)
      .map(({ text, source }) => ({ text: shown(text, masker), source }));
  }
  if (isStrict && checked.length < texts.length) {
    check.unfounded = {
      problem: `it gave more than ${MOST_QUOTES} quotes, or one of over ${LONGEST_QUOTE_CHARS} characters`,
      feedback: 'Give only a few "quotes", each of a line or so.',
    };
  } else if (isStrict && missing.length > 0) {
    const named = missing.slice(0, MOST_NAMED).map((text) => JSON.stringify(shown(text, masker)));
    check.unfounded = {
      // People are not shown what was made up.
      problem: `${plural(missing.length, 'quote')} could not be found in a tool's result or in the prompt`,
      feedback: `These "quotes" stand in no tool's result and not in the task: ${named.join(', ')}. Copy each exactly, and claim only what you have seen.`,
    };
  } else if (needsTool && !found.some(({ isFromTool }) => isFromTool)) {
    check.unfounded = {
      problem: "it gave no quote from a tool's result (grounding: required)",
      feedback:
        'It needs a whole line or phrase from the result of a tool under "quotes". A failed call, your own input to ' +
        'a tool, the alert and what another agent said do not count.',
    };
  } else if (needsAny && found.length === 0) {
    check.unfounded = {
      problem: 'its earlier quotes did not hold, and it then gave none that does',
      feedback: 'It needs a line or phrase under "quotes", copied exactly from the result of a tool or from the task.',
    };
  }
  return check;
}

function textOf(quote: unknown): string {
  const text = (isRecord(quote) ? (quote.text ?? quote.quote ?? quote) : quote) ?? '';
  return unwrapped(typeof text === 'string' ? text : JSON.stringify(text));
}

function shown(text: string, masker: Masker): string {
  // A slice would keep the whole answer in memory.
  return structuredClone(truncate(masker.evidence(text), LONGEST_KEPT_CHARS));
}
