import { randomBytes } from 'node:crypto';
import type { Request, Response } from 'express';
import { HOUR_MS } from '../../base/clock.js';
import { keyOf } from '../../base/hash.js';
import { Unauthorized } from '../auth.js';
import { credentialOf, hashCredential, PROVIDER } from '../session-credentials.js';
import { accountPerson } from '../../incidents/accounts.js';
import { operatorPerson, type Person } from '../../incidents/people.js';
import { found, Refusal } from '../../incidents/refusal.js';
import type { Service } from '../../incidents/service.js';
import { dropExpiredSessions, dropSession, findSession, insertSession } from '../../store/queries/sessions.js';
import { readSetting, settleSetting } from '../../store/queries/settings.js';
import type { Store } from '../../store/store.js';
import type { Account, Tables } from '../../store/tables.js';
import { newSecret, SecretCookie, sign } from './cookies.js';

export interface Session {
  person: Person;
  /** Pages carry it, and actions must send it back. Another site cannot read it. */
  csrf: string;
  key: string;
}

/** The provider is not asked again during a session, so this is how long someone who has left keeps their groups. */
const ACCOUNT_LIFETIME_MS = 12 * HOUR_MS;
const TOKEN_LIFETIME_MS = 7 * 24 * HOUR_MS;

/**
 * The cookie is a random secret. The store has its hash, and its signature by the credential that opened the session:
 * so every replica knows the session, and it ends with a sign-out or a change of that credential. The role is not
 * stored, and comes from the config at each request.
 */
export class Sessions {
  private suffix: string | undefined;

  constructor(private readonly service: Service) {}

  /** For an operator's id, or for an account at the provider. It replaces the browser's present session. */
  async open(store: Store, who: string | Account, request: Request, response: Response): Promise<void> {
    const { config, clock } = this.service;
    const [holder, account] = typeof who === 'string' ? [who, null] : [PROVIDER, who];
    const lifetimeMs = account ? ACCOUNT_LIFETIME_MS : TOKEN_LIFETIME_MS;
    const credential = found(credentialOf(config, holder), `credential of ${holder}`);
    const secret = newSecret();
    const session = { key: keyOf(secret), proof: sign(credential, secret), holder, account };
    const credential_hash = await hashCredential(holder, credential);
    const replaced = await this.secretOf(request);
    const { suffix } = await store.write(async (tx) => {
      const now = clock.now();
      await dropExpiredSessions(tx, { now });
      if (replaced) await dropSession(tx, { key: keyOf(replaced) });
      await insertSession(tx, { ...session, credential_hash, expires_at: now + lifetimeMs });
      return settleSetting(tx, 'session_cookie', { suffix: `_${randomBytes(4).toString('hex')}` });
    });
    this.cookie(suffix).set(response, secret, lifetimeMs);
  }

  async find(request: Request): Promise<Session | null> {
    const { store, clock } = this.service;
    const secret = await this.secretOf(request);
    if (!secret) return null;
    const key = keyOf(secret);
    const stored = await findSession(store, { key, now: clock.now() });
    const person = stored && this.personOf(stored, secret);
    return person ? { person, csrf: sign(secret, 'csrf'), key } : null;
  }

  /** The session of a request that one of the console's own pages made. */
  async acting(request: Request): Promise<Session> {
    const session = await this.find(request);
    if (!session) throw new Unauthorized('you are signed out; sign in and try again');
    // Hashes are compared, so that the time it takes says nothing of the token.
    if (keyOf(request.get('x-csrf-token') ?? '') !== keyOf(session.csrf)) {
      throw new Refusal('forbidden', 'this request did not come from a page of your session; reload and try again');
    }
    return session;
  }

  async close(store: Store, { key }: Session, response: Response): Promise<void> {
    await store.write((tx) => dropSession(tx, { key }));
    this.cookie(this.suffix).clear(response);
  }

  private personOf({ proof, account }: Pick<Tables['sessions'], 'proof' | 'account'>, secret: string): Person | null {
    const { config } = this.service;
    const proves = (credential?: string): boolean => credential !== undefined && sign(credential, secret) === proof;
    if (account) return proves(credentialOf(config, PROVIDER)) ? accountPerson(config, account) : null;
    const operator = config.auth?.operators.find(({ token }) => proves(token));
    return operator ? operatorPerson(operator) : null;
  }

  private async secretOf(request: Request): Promise<string | undefined> {
    if (!request.headers.cookie) return undefined;
    this.suffix ??= (await readSetting(this.service.store, 'session_cookie'))?.suffix;
    // A session that an earlier version opened has no suffix.
    return this.cookie(this.suffix).read(request) ?? this.cookie().read(request);
  }

  /** Browsers share a host's cookies among its ports and paths, so each database has a name of its own. */
  private cookie(suffix: string = ''): SecretCookie {
    return new SecretCookie(this.service.config, `tocsin_session${suffix}`, 'strict');
  }
}
