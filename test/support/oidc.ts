import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { jest } from '@jest/globals';
import Provider from 'oidc-provider';

export const CLIENT_SECRET = 'the-secret+of/tocsin~at the provider';

const KEY = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });
const LOGIN_FORM = '<!doctype html><link rel="icon" href="data:,"><form method="post"><input name="login"></form>';

/**
 * A real OpenID Connect provider, at which a name from `accounts` signs in with no password. As at Okta, the ID token
 * leaves the claims to the userinfo, unless `fatTokens`. While `down` lists a start of a path, that path answers 503.
 * `issuer` is for one that stands behind TLS.
 */
export async function startProvider({
  publicUrl,
  accounts,
  fatTokens = false,
  host = '127.0.0.1',
  issuer: outside,
  ...more
}) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://${host}:${server.address().port}`;
  const issuer = outside ?? url;
  // It warns that it keeps its data in memory.
  const warning = jest.spyOn(console, 'warn').mockImplementation(() => undefined);
  const provider = new Provider(issuer, {
    clients: [{ client_id: 'tocsin', client_secret: CLIENT_SECRET, redirect_uris: [`${publicUrl}/oidc/callback`] }],
    jwks: { keys: [KEY] },
    cookies: { keys: ['for the cookies of the provider'] },
    claims: { email: ['email', 'email_verified'], profile: ['preferred_username'], groups: ['groups'] },
    conformIdTokenClaims: !fatTokens,
    features: { devInteractions: { enabled: false } },
    pkce: { required: () => true },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
    ...more,
  });
  warning.mockRestore();
  provider.proxy = true;
  const answer = provider.callback();
  const running = {
    url,
    down: [],
    requests: [],
    settings: { issuer, client_id: 'tocsin', client_secret: CLIENT_SECRET },
    close: () => server.close().closeAllConnections(),
  };
  server.on('request', async (request, response) => {
    request.headers['x-forwarded-proto'] = new URL(issuer).protocol.slice(0, -1);
    running.requests.push(request.url);
    if (running.down.some((path) => request.url.startsWith(path))) return response.writeHead(503).end();
    if (!request.url.startsWith('/interaction/')) return answer(request, response);
    if (request.method === 'GET') return response.setHeader('content-type', 'text/html').end(LOGIN_FORM);
    const accountId = new URLSearchParams(await text(request)).get('login');
    if (!accounts[accountId]) return provider.interactionFinished(request, response, { error: 'access_denied' });
    const grant = new provider.Grant({ accountId, clientId: 'tocsin' });
    grant.addOIDCScope((await provider.interactionDetails(request, response)).params.scope);
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  });
  return running;
}

/** As much of a browser as a sign-in takes. It is the proxy too: `publicUrl` leads to where `base()` says. */
export function visitor(publicUrl, base) {
  const cookies = new Map();
  const cookie = () => [...cookies].map((pair) => pair.join('=')).join('; ');
  async function visit(url, { headers, ...init } = {}) {
    const options = { ...init, redirect: 'manual', headers: { cookie: cookie(), ...headers } };
    const response = await fetch(url.replace(/^\//, `${publicUrl}/`).replace(publicUrl, base()), options);
    for (const line of response.headers.getSetCookie()) cookies.set(...line.split(';')[0].split('='));
    const markup = await response.text();
    const words = markup
      .replace(/<[^>]*>/g, ' ')
      .replace(/\s+/g, ' ')
      .replaceAll('&quot;', '"');
    return { status: response.status, location: response.headers.get('location'), markup, words };
  }
  const post = (url, fields) => visit(url, { method: 'POST', body: new URLSearchParams(fields) });
  /** Resolves to the address that the provider sends them back to. */
  async function logIn(login, next = './') {
    const { location: atProvider } = await visit(`/oidc/sign-in?${new URLSearchParams({ next })}`);
    const form = new URL((await visit(atProvider)).location, atProvider).href;
    return form.startsWith(publicUrl) ? form : (await visit((await post(form, { login })).location)).location;
  }
  return {
    cookies,
    visit,
    logIn,
    signIn: async (login, next) => visit(await logIn(login, next)),
    signInWithToken: (token) => post('/sign-in', { token }),
    /** What a button of the console does. */
    async act(route, body, method = 'POST') {
      const csrf = /data-csrf="([^"]+)"/.exec((await visit('/pipelines')).markup)?.[1] ?? '';
      const sent = { method, headers: { 'x-csrf-token': csrf }, body: JSON.stringify(body) };
      const { status, markup } = await visit(`/console${route}`, sent);
      return { status, body: markup.startsWith('{') ? JSON.parse(markup) : markup };
    },
  };
}
