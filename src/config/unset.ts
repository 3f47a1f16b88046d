// A setting that comes out empty counts as left out.
import { findVariables } from '../base/variables.js';
import type { Value } from '../base/yaml/index.js';
import type { Config } from './types.js';
import { isLostToComment } from '../base/yaml/scalars.js';
import { NO_APPROVERS } from '../pipeline/people.js';
import { ROLES } from './auth.js';

function isEmpty(value: Value): boolean {
  const { scalar } = value;
  if (scalar === null) return !isLostToComment(value);
  if (typeof scalar !== 'string' || scalar.trim() !== '') return false;
  // A model's option may be white space, as a stop sequence often is.
  return scalar === '' || !/^agents\..+\.options\./.test(value.path);
}

export function unsetEmptyValues(root: Value): void {
  // Reading these as unset would quietly change who is let in.
  for (const party of [...root.at('auth', 'senders').list(), ...root.at('auth', 'operators').list()]) {
    for (const credential of [party.at('token'), party.at('hmac_secret')]) {
      if (isEmpty(credential)) credential.refuse('a credential must not be empty');
    }
  }
  for (const operator of root.at('auth', 'operators').list()) {
    const role = operator.at('role');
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

/** By a setting's path, the variables that it is made of, where it came out empty. The cure is then a variable's name. */
export function emptySettings(written: ReadonlyMap<Value, string>): Map<string, string[]> {
  const names = (text: string): string[] => findVariables(text).map(({ name }) => name);
  return new Map([...written].flatMap(([place, text]) => (place.scalar ? [] : [[place.path, names(text)] as const])));
}

/** The variables that would fill this setting, as "A, B". Empty if the config reads none for it. */
export function variablesFor(config: Pick<Config, 'emptySettings'>, path: string): string {
  return config.emptySettings?.get(path)?.join(', ') ?? '';
}
