import { createHmac, randomBytes } from 'node:crypto';
import type { CookieOptions, Request, Response } from 'express';
import { keyOf } from '../../base/hash.js';
import { Unauthorized } from '../auth.js';
import { operatorPerson, type Person } from '../../incidents/people.js';
import { Refusal } from '../../incidents/refusal.js';
import type { Service } from '../../incidents/service.js';
import { dropExpiredSessions, dropSession, findSession, insertSession } from '../../store/queries/console.js';

export interface Session {
  person: Person;
  /** Pages carry it, and actions must send it back. Another site cannot read it. */
  csrf: string;
  key: string;
}

const LIFETIME_MS = 7 * 24 * 3_600_000;

function sign(key: string, text: string): string {
  return createHmac('sha256', key).update(text).digest('base64url');
}

/**
 * The cookie is a random secret. The store has its hash, and its signature by the operator's token: so neither tells
 * anything of the token, every replica knows the session, and it ends with a sign-out or a change of the token.
 */
export class Sessions {
  private readonly name: string;
  private readonly options: CookieOptions;

  constructor(private readonly service: Service) {
    const secure = URL.parse(service.config.server.public_url ?? '')?.protocol === 'https:';
    // With this prefix a browser takes the cookie from no other subdomain.
    this.name = secure ? '__Host-tocsin_session' : 'tocsin_session';
    this.options = { httpOnly: true, sameSite: 'strict', secure };
  }

  /** `token` is known to be an operator's. */
  async open(token: string, response: Response): Promise<void> {
    const { store, clock } = this.service;
    const secret = randomBytes(32).toString('base64url');
    const now = clock.now();
    await store.write(async (tx) => {
      await dropExpiredSessions(tx, { now });
      await insertSession(tx, { key: keyOf(secret), proof: sign(token, secret), expires_at: now + LIFETIME_MS });
    });
    response.cookie(this.name, secret, { ...this.options, maxAge: LIFETIME_MS });
  }

  async find(request: Request): Promise<Session | null> {
    const { store, clock, config } = this.service;
    const secret = new RegExp(`(?:^|; *)${this.name}=([\\w-]+)`).exec(request.headers.cookie ?? '')?.[1];
    if (!secret) return null;
    const key = keyOf(secret);
    const stored = await findSession(store, { key, now: clock.now() });
    const operator =
      stored && config.auth?.operators.find(({ token }) => token && sign(token, secret) === stored.proof);
    return operator ? { person: operatorPerson(operator), csrf: sign(secret, 'csrf'), key } : null;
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

  async close({ key }: Session, response: Response): Promise<void> {
    await this.service.store.write((tx) => dropSession(tx, { key }));
    response.clearCookie(this.name, this.options);
  }
}
