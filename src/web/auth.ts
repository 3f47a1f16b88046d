import { createHmac, hash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import type { Config } from '../config/types.js';
import { operatorPerson, type Person } from '../incidents/people.js';

type Sender = NonNullable<Config['auth']>['senders'][number];

export class Unauthorized extends Error {
  override readonly name = 'Unauthorized';
}

const SIGNATURE = /^[0-9a-f]{64}$/i;
const MOST_SKEW_SECONDS = 300;

/** Tokens are looked up by their hash, so the time that takes says nothing of them. */
function digest(token: string): string {
  return hash('sha256', token);
}

/** A bearer token, or the password of basic authentication. */
export function tokenOf({ authorization }: IncomingHttpHeaders): string | null {
  const [, scheme, value] = /^(bearer|basic) +(.+)$/i.exec(authorization ?? '') ?? [];
  if (!scheme || !value) return null;
  if (scheme.toLowerCase() === 'bearer') return value;
  const pair = Buffer.from(value, 'base64').toString();
  return pair.slice(pair.indexOf(':') + 1);
}

/** Who may send alerts, and who may operate. Neither kind of token does the other's job. */
export class Auth {
  private readonly senders = new Map<string, string>();
  private readonly signers: Sender[];
  private readonly operators = new Map<string, Person>();

  constructor({ auth }: Config) {
    for (const { token, name } of auth?.senders ?? []) if (token) this.senders.set(digest(token), name);
    for (const operator of auth?.operators ?? []) {
      if (operator.token) this.operators.set(digest(operator.token), operatorPerson(operator));
    }
    this.signers = auth?.senders.filter((sender) => sender.hmac_secret) ?? [];
  }

  operator(token: string | null): Person | undefined {
    return token === null ? undefined : this.operators.get(digest(token));
  }

  /** Throws if the headers alone rule the sender out. Otherwise gives a function that checks the body and names it. */
  sender(headers: IncomingHttpHeaders, now: number): (body: Buffer) => string {
    const token = tokenOf(headers);
    const name = token === null ? undefined : this.senders.get(digest(token));
    if (name !== undefined) return () => name;
    const signed = this.signers.filter((sender) => SIGNATURE.test(header(headers, sender.signature_header)));
    if (signed.length === 0) {
      throw new Unauthorized(
        `${token === null ? 'send' : 'that is not'} a sender's token, as bearer or basic password`,
      );
    }
    const fresh = signed.filter(({ timestamp_header: name }) => !name || isFresh(header(headers, name), now));
    if (fresh.length === 0) throw new Unauthorized("the signature's timestamp is missing, or over 5 minutes off");
    return (body) => {
      const signer = fresh.find((sender) => hasSigned(sender, headers, body));
      if (!signer) throw new Unauthorized('the signature does not match the body');
      return signer.name;
    };
  }
}

function header(headers: IncomingHttpHeaders, name: string): string {
  return String(headers[name.toLowerCase()] ?? '');
}

function isFresh(timestamp: string, now: number): boolean {
  return /^\d+$/.test(timestamp) && Math.abs(Number(timestamp) - now / 1000) <= MOST_SKEW_SECONDS;
}

function hasSigned(sender: Sender, headers: IncomingHttpHeaders, body: Buffer): boolean {
  const hmac = createHmac('sha256', sender.hmac_secret ?? '');
  if (sender.timestamp_header) hmac.update(`${header(headers, sender.timestamp_header)}:`);
  return timingSafeEqual(hmac.update(body).digest(), Buffer.from(header(headers, sender.signature_header), 'hex'));
}
