// Prepares the config's values for reading: variables are expanded, and what comes out empty is unset.
import { type Env, lookUp, splitVariables, variableMistake } from '../base/variables.js';
import { NO_APPROVERS } from '../pipeline/people.js';
import { ROLES } from './auth.js';
import type { Value } from '../base/yaml/index.js';
import { isAnchorHolder } from '../base/yaml/read.js';
import { isLostToComment } from '../base/yaml/scalars.js';

/** The environment's values that went into each value of the file, by name. */
export type Expansions = Map<Value, Map<string, string>>;

export function expandVariables(
  root: Value,
  env: Env,
  onUnset: (place: Value, name: string, problem: string) => void,
): { expansions: Expansions; written: Map<Value, string> } {
  const expansions: Expansions = new Map();
  const written = new Map<Value, string>();
  for (const section of root.fields?.values() ?? []) {
    if (isAnchorHolder(section)) continue;
    // A notification's variables are expanded when it is sent, so that the outbox never holds their values.
    const isDeferred = section.key === 'notifications';
    for (const [place, text] of section.texts()) {
      if (!text.includes('${') || (isDeferred && !/\.config\b/.test(place.path))) continue;
      const mistake = isDeferred ? undefined : variableMistake(text);
      if (mistake) place.refuse(mistake);
      const used = new Map<string, string>();
      const unset = new Map<string, string>();
      const pieces = splitVariables(text).map((piece) => {
        if (typeof piece === 'string') return piece;
        const { value, problem = '' } = lookUp(piece, env);
        if (value === undefined) unset.set(piece.name, problem);
        else if (value !== piece.fallback) used.set(piece.name, value.trim());
        return value ?? piece.text;
      });
      expansions.set(place, used);
      for (const [name, problem] of unset) onUnset(place, name, problem);
      if (isDeferred) continue;
      written.set(place, text);
      if (unset.size > 0) place.mute();
      // A secret that was read from a file often ends in a line break.
      place.scalar = pieces.join('').trim();
      place.isFromEnvironment = true;
    }
  }
  return { expansions, written };
}

const isEmpty = (value: Value): boolean =>
  value.scalar === null ? !isLostToComment(value) : typeof value.scalar === 'string' && value.scalar.trim() === '';

export function unsetEmptyValues(root: Value): void {
  // Reading these as unset would quietly change who is let in.
  for (const party of [...root.at('auth', 'senders').list(), ...root.at('auth', 'operators').list()]) {
    for (const credential of [party.at('token'), party.at('hmac_secret')]) {
      if (isEmpty(credential)) credential.refuse('a credential must not be empty');
    }
  }
  for (const role of root
    .at('auth', 'operators')
    .list()
    .map((operator) => operator.at('role'))) {
    if (isEmpty(role)) role.refuse(`must be one of ${ROLES.join(', ')}; without the key it is admin`);
  }
  const approvers = root.at('approvals', 'approvers');
  if (isEmpty(approvers) && approvers.spelling !== 'null') approvers.refuse(NO_APPROVERS);

  for (const section of root.fields?.values() ?? []) if (section.key !== 'notifications') unset(section);

  const servers = [
    ...['mcp_servers', 'providers'].flatMap((key) => [...(root.at(key).fields?.values() ?? [])]),
    ...root.at('sources', 'prometheus').list(),
  ];
  for (const server of servers) {
    for (const { fields } of [server.at('env'), server.at('headers')]) {
      for (const [name, value] of fields ?? []) if (isEmpty(value)) fields?.delete(name);
    }
  }
}

/** Its address and token are written, and all came out empty. */
export function isSwitchedOff(gateway: Value): boolean {
  const written = [gateway.at('url'), gateway.at('token')].filter((value) => value.isWritten);
  return written.length > 0 && written.every(isEmpty);
}

function unset(value: Value): void {
  if (isEmpty(value)) value.scalar = null;
  // A program's arguments go by position.
  if (value.items && value.key === 'args') return;
  value.items &&= value.items.filter((item) => !isEmpty(item));
  for (const child of value.items ?? value.fields?.values() ?? []) unset(child);
}
