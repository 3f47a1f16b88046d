// What a console session rests on: an operator's token, or tocsin's registration at the sign-in provider.
import { pbkdf2 } from 'node:crypto';
import { promisify } from 'node:util';
import { messageOf } from '../base/text.js';
import { idsOf } from '../config/auth.js';
import type { Config } from '../config/types.js';
import type { Service } from '../incidents/service.js';
import { credentialsInUse, dropSessionsOf } from '../store/queries/sessions.js';

/** The holder of every session that began at the provider. */
export const PROVIDER = 'oidc';

const HASH_ROUNDS = 50_000;

/** `holder` is an operator's id, or `PROVIDER`. Undefined if the config no longer has it. */
export function credentialOf({ auth }: Config, holder: string): string | undefined {
  if (holder !== PROVIDER) return auth?.operators.find((operator) => idsOf(operator)[0] === holder)?.token;
  return auth?.oidc && JSON.stringify([auth.oidc.issuer, auth.oidc.client_id, auth.oidc.client_secret]);
}

/** Slow, since a person may have chosen the token, and whoever reads a backup could try guesses. */
export async function hashCredential(holder: string, credential: string): Promise<string> {
  const hash = await promisify(pbkdf2)(credential, `tocsin session of ${holder}`, HASH_ROUNDS, 16, 'sha256');
  return hash.toString('hex');
}

/** Such sessions are refused in any case. Deleting them at the start keeps them ended if the old token is put back. */
export async function dropStaleSessions({ config, store, clock, log }: Service): Promise<void> {
  try {
    const hashes: string[] = [];
    for (const { holder, credential_hash: hash } of await credentialsInUse(store, { now: clock.now() })) {
      if (holder === null || hash === null) continue;
      const credential = credentialOf(config, holder);
      if (credential === undefined || (await hashCredential(holder, credential)) !== hash) hashes.push(hash);
    }
    if (hashes.length > 0) await store.write((tx) => dropSessionsOf(tx, { hashes }));
  } catch (error) {
    log.warn('could not delete the sessions of changed tokens', { error: messageOf(error) });
  }
}
