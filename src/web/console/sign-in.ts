import type { Request, RequestHandler, Response } from 'express';
import { z } from 'zod';
import { isLoopback } from '../../config/check-auth.js';
import type { Config } from '../../config/types.js';
import { type Auth, Unauthorized } from '../auth.js';
import { checked } from '../api/endpoint.js';
import { explain } from '../errors.js';
import { bodyReader } from '../wire.js';
import { audited } from '../../incidents/audit/audited.js';
import { Refusal } from '../../incidents/refusal.js';
import type { Service } from '../../incidents/service.js';
import { html, withQuery } from './html.js';
import { brand, sendDocument } from './layout.js';
import type { Page } from './page.js';
import type { Sessions } from './sessions.js';

const MOST_FORM_BYTES = 65_536;
/** Where a sign-in may redirect to: only a page of the console, never another site. */
const OWN_PAGE = /^\.\/(?:[a-z]+(?:\/[^/\\?#\s]*)?)?(?:\?\S*)?$/;

/** `username` is there only for password managers. */
const formSchema = z.strictObject({ token: z.string(), next: z.string(), username: z.string() }).partial();

/** `next` if it is a page of the console, and otherwise the first page. */
export function ownPage(next: string | null): string {
  return OWN_PAGE.exec(next ?? '')?.[0] ?? './';
}

/** The config has a `public_url` whenever it has `oidc`. */
export function publicAddress({ server }: Config, page: string): string {
  return new URL(page, server.public_url?.replace(/\/*$/, '/')).href;
}

/** Shown at the address that was asked for; `next` is that address. */
export function signInPage(config: Config, next: string, problem: string | null = null): Page {
  const oidc = config.auth?.oidc;
  // At the public address, since the provider returns there and the browser must hold a cookie of that host.
  const provider =
    oidc &&
    html`<a class="button primary" href="${withQuery(publicAddress(config, 'oidc/sign-in'), { next })}">
      Sign in with ${new URL(oidc.issuer).host}
    </a>`;
  const body = html`<main class="sign-in">
    <h1>${brand}</h1>
    <form id="sign-in" class="card padded stack" method="post" action="./sign-in">
      ${problem && html`<p id="not-signed-in" class="notice bad" role="alert">Not signed in: ${problem}.</p>`}
      ${provider}
      <input hidden name="username" autocomplete="username" value="operator" />
      <input type="hidden" name="next" value="${next}" />
      <label>
        Operator token
        <input name="token" type="password" autocomplete="current-password" required ${!oidc && 'autofocus'} />
      </label>
      <button class="${!oidc && 'primary'}">Sign in</button>
      <p class="muted small">
        It is under <code>auth.operators</code> in the config. With no tokens there, tocsin keeps one beside its
        database, and names the file when it starts.
      </p>
    </form>
  </main>`;
  return { title: 'Sign in', body };
}

/** If `attempt` is refused, answers with the sign-in page and the reason. */
export async function showingRefusal(
  { config, masker }: Service,
  response: Response,
  next: string,
  attempt: () => Promise<void>,
): Promise<void> {
  try {
    await attempt();
  } catch (error) {
    const { status, message } = explain(error);
    if (status === 500) throw error;
    sendDocument(response.status(status), signInPage(config, next, masker.text(message)));
  }
}

export function signIn(service: Service, auth: Auth, sessions: Sessions): RequestHandler {
  const read = bodyReader(MOST_FORM_BYTES);
  return async (request, response) => {
    const form = new URLSearchParams((await read(request, response)).toString());
    const next = ownPage(form.get('next'));
    const person = auth.operator(form.get('token')?.trim() ?? '');
    await showingRefusal(service, response, next, () =>
      audited(
        service,
        { who: person?.id ?? null, via: 'console', action: 'sign_in' },
        async ({ config, store, log }) => {
          checkOrigin(request, config.server);
          checked(formSchema, Object.fromEntries(form));
          if (!person) throw new Unauthorized("that is not an operator's token");
          await sessions.open(store, person.id, request, response);
          log.info('signed in to the console', { by: person.id });
          response.redirect(303, next);
        },
      ),
    );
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
  // Browsers keep a Secure cookie from loopback even without https.
  if (home?.protocol === 'https:' && from?.protocol === 'http:' && !isLoopback(from)) {
    throw new Refusal('forbidden', `the session needs https, so open ${home.href}`);
  }
}
