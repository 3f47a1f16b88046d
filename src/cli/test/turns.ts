// What a script says to one step: one turn for every call, or a list with a turn for each.
import type { z } from 'zod';
import { read, type Value } from '../../base/yaml/index.js';
import { turnSchema, verdictSchema } from './schema.js';

const KINDS = ['answer', 'response', 'error', 'approval', 'denied'] as const;
export type TurnKind = (typeof KINDS)[number];

export interface Turn extends Omit<z.output<typeof turnSchema>, 'verifier'> {
  kind: TurnKind;
  place: Value;
  verifier: Turns | null;
}

export interface Turns {
  place: Value;
  turns: Turn[];
}

const GOES_WITH: Record<string, TurnKind[]> = {
  retryable: ['error'],
  not_sent: ['error'],
  by: ['approval'],
  comment: ['approval'],
  tool_calls: ['answer'],
  tokens: ['answer', 'error'],
  cost: ['answer', 'error'],
  verifier: ['answer', 'response'],
};

const ONE_KIND = 'needs exactly one of "answer", "response", "error", "approval" and "denied"';

export function readTurns(place: Value): Turns {
  if (place.list().length === 0) place.refuseKey(ONE_KIND);
  return { place, turns: place.list().map(readTurn) };
}

/** Undefined once a list has run out. */
export function turnAt({ place, turns }: Turns, call: number): Turn | undefined {
  return turns[place.items ? call : 0];
}

function readTurn(place: Value): Turn {
  const blank = { ...turnSchema.parse({}), place, verifier: null };
  const isWord = typeof place.scalar === 'string' && /^\w+$/.test(place.scalar);
  if (isWord) return { ...blank, kind: 'approval', approval: read(place, verdictSchema) };
  if (!place.fields || place.at('confidence').isWritten || place.at('summary').isWritten) {
    place.refuse('put what the agent says under "answer:"');
    return { ...blank, kind: 'answer' };
  }

  const keys = read(place, turnSchema);
  const [kind = 'answer', second] = KINDS.filter((each) => place.at(each).isWritten);
  if (second || !place.at(kind).isSet) place.refuse(ONE_KIND);
  for (const [key, kinds] of Object.entries(GOES_WITH)) {
    if (place.at(key).isWritten && !kinds.includes(kind))
      place.at(key).refuseKey(`goes with "${kinds.join('" or "')}"`);
  }
  for (const data of [place.at('answer'), place.at('response', 'body')]) if (!data.isScalar) refuseYesAndNo(data);
  const verifier = place.at('verifier');
  return { ...keys, kind, place, verifier: verifier.isWritten ? readTurns(verifier) : null };
}

/** As text, `no` would count as true in a condition. */
function refuseYesAndNo(data: Value): void {
  for (const [value, text] of data.texts()) {
    const isBare = value.source.text.slice(value.start ?? 0, value.end ?? 0) === text;
    if (isBare && /^(?:yes|no)$/i.test(text)) value.refuse('write true or false; if it is text, put it in quotes');
  }
}
