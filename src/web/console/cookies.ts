import { createHmac, randomBytes } from 'node:crypto';
import type { Request, Response } from 'express';
import type { Config } from '../../config/types.js';

export function newSecret(): string {
  return randomBytes(32).toString('base64url');
}

export function sign(key: string, text: string): string {
  return createHmac('sha256', key).update(text).digest('base64url');
}

/** A cookie that holds a `newSecret()`, and that scripts cannot read. */
export class SecretCookie {
  private readonly name: string;
  private readonly options: { httpOnly: true; sameSite: 'strict' | 'lax'; secure: boolean };

  constructor({ server }: Config, name: string, sameSite: 'strict' | 'lax') {
    const secure = URL.parse(server.public_url ?? '')?.protocol === 'https:';
    // With this prefix a browser takes the cookie from no other subdomain.
    this.name = secure ? `__Host-${name}` : name;
    this.options = { httpOnly: true, sameSite, secure };
  }

  read({ headers }: Request): string | undefined {
    return new RegExp(`(?:^|; *)${this.name}=([\\w-]+)`).exec(headers.cookie ?? '')?.[1];
  }

  set(response: Response, secret: string, lifetimeMs: number): void {
    response.cookie(this.name, secret, { ...this.options, maxAge: lifetimeMs });
  }

  clear(response: Response): void {
    response.clearCookie(this.name, this.options);
  }
}
