// The rules under `auth` that span several keys.
import type { Value } from '../base/yaml/index.js';
import { hasOwnTokens, type OidcSettings } from './auth.js';
import type { Settings } from './schema.js';

export function checkAuth(place: Value, { auth, database, server }: Settings): void {
  if (!hasOwnTokens(auth) && !place.isMuted && database.url.startsWith('postgres')) {
    const what = auth ? 'needs `senders` or `operators`' : 'is required';
    place.refuseKey(`${what} with PostgreSQL, since replicas cannot share generated tokens`);
  }
  const holders = new Map<string, string>();
  for (const kind of ['senders', 'operators'] as const) {
    const names = new Set<string>();
    for (const [index, party] of (auth?.[kind] ?? []).entries()) {
      const at = place.at(kind, index);
      if (names.has(party.name)) at.at('name').refuse(`duplicate name: "${party.name}" is already used above`);
      names.add(party.name);
      const [who, other] = kind === 'senders' ? ['a sender', 'hmac_secret'] : ['an operator', 'email'];
      if (!at.at('token').isWritten && !at.at(other).isWritten)
        at.refuse(`${who} needs a \`token\` or an \`${other}\``);
      const credentials = { token: party.token, hmac_secret: 'hmac_secret' in party ? party.hmac_secret : undefined };
      for (const [key, credential] of Object.entries(credentials)) {
        if (!credential) continue;
        const holder = holders.get(credential) ?? at.path;
        if (holder !== at.path) at.at(key).refuse(`is the same as that of ${holder}; give each their own`);
        holders.set(credential, holder);
      }
    }
  }
  if (auth?.oidc) checkOidc(place.at('oidc'), auth.oidc, server.public_url);
}

function checkOidc(place: Value, { issuer }: OidcSettings, publicUrl: string | undefined): void {
  if (!publicUrl) place.refuseKey('needs server.public_url, to which the provider sends people back');
  const url = URL.parse(issuer);
  if (url?.protocol === 'http:' && !isLoopback(url)) {
    place.at('issuer').refuse('must start with https://, since its answers decide who is let in');
  }
  if (url?.pathname.includes('/.well-known/')) place.at('issuer').refuse('must end before /.well-known/');
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(?:localhost|127\.0\.0\.1|\[::1\])$/.test(hostname);
}
