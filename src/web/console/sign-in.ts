import type { Request, RequestHandler } from 'express';
import { z } from 'zod';
import type { Config } from '../../config/types.js';
import { type Auth, Unauthorized } from '../auth.js';
import { checked } from '../api/endpoint.js';
import { explain } from '../errors.js';
import { bodyReader } from '../wire.js';
import { Refusal } from '../../incidents/refusal.js';
import type { Service } from '../../incidents/service.js';
import { html } from './html.js';
import { brand, sendDocument } from './layout.js';
import type { Page } from './page.js';
import type { Sessions } from './sessions.js';

const MOST_FORM_BYTES = 65_536;
/** Where a sign-in may redirect to: only a page of the console, never another site. */
const OWN_PAGE = /^\.\/(?:[a-z]+(?:\/[^/\\?#\s]*)?)?(?:\?\S*)?$/;
/** Browsers keep a Secure cookie from these even without https. */
const LOOPBACK = /^(?:localhost|127\.0\.0\.1|\[::1\])$/;

/** `username` is there only for password managers. */
const formSchema = z.strictObject({ token: z.string(), next: z.string(), username: z.string() }).partial();

/** Shown at the address that was asked for; `next` is that address. */
export function signInPage(next: string, problem: string | null = null): Page {
  const body = html`<main class="sign-in">
    <h1>${brand}</h1>
    <form id="sign-in" class="card padded stack" method="post" action="./sign-in">
      ${problem && html`<p class="notice bad" role="alert">Not signed in: ${problem}.</p>`}
      <input hidden name="username" autocomplete="username" value="operator" />
      <input type="hidden" name="next" value="${next}" />
      <label>
        Operator token
        <input name="token" type="password" autocomplete="current-password" required autofocus />
      </label>
      <button class="primary">Sign in</button>
      <p class="muted small">
        It is under <code>auth.operators</code> in the config. With no <code>auth</code> there, tocsin keeps one beside
        its database, and names the file when it starts.
      </p>
    </form>
  </main>`;
  return { title: 'Sign in', body };
}

export function signIn({ config, log }: Service, auth: Auth, sessions: Sessions): RequestHandler {
  const read = bodyReader(MOST_FORM_BYTES);
  return async (request, response) => {
    const form = new URLSearchParams((await read(request, response)).toString());
    const next = OWN_PAGE.exec(form.get('next') ?? '')?.[0] ?? './';
    const token = form.get('token')?.trim() ?? '';
    try {
      checkOrigin(request, config.server);
      checked(formSchema, Object.fromEntries(form));
      const person = auth.operator(token);
      if (!person) throw new Unauthorized("that is not an operator's token");
      await sessions.open(token, response);
      log.info('signed in to the console', { by: person.id });
      response.redirect(303, next);
    } catch (error) {
      const { status, message } = explain(error);
      if (status === 500) throw error;
      sendDocument(response.status(status), signInPage(next, message));
    }
  };
}

/** Checks the browser's origin headers against CSRF, since there is no session yet to hold a token. */
function checkOrigin(request: Request, { public_url }: Config['server']): void {
  const { origin, host, 'sec-fetch-site': site } = request.headers;
  const [from, home] = [URL.parse(origin ?? ''), URL.parse(public_url ?? '')];
  // Browsers send Sec-Fetch-Site only to https and loopback addresses.
  const isOwn = site ? site === 'same-origin' : !origin || (from && [host, home?.host].includes(from.host));
  if (!isOwn) {
    throw new Refusal('forbidden', 'the form came from another site; behind a proxy, set server.public_url');
  }
  if (home?.protocol === 'https:' && from?.protocol === 'http:' && !LOOPBACK.test(from.hostname)) {
    throw new Refusal('forbidden', `the session needs https, so open ${home.href}`);
  }
}
