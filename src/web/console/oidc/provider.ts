// The OpenID Connect provider, by way of openid-client. It is first asked when somebody signs in.
import * as client from 'openid-client';
import type { Network } from '../../../base/connections.js';
import { type FetchPool, fetchPool } from '../../../base/network/fetch-pool.js';
import { LIMITS } from '../../../base/limits.js';
import { connectErrorIn } from '../../../base/network/connect-error.js';
import { messageOf } from '../../../base/text.js';
import type { OidcSettings } from '../../../config/auth.js';
import { type Claims, lacksClaims } from './claims.js';

/** The values that tie the provider's answer to the browser that asked. */
export interface Attempt {
  state: string;
  nonce: string;
  verifier: string;
}

export interface Answer {
  sources: [idToken: Claims, ...userinfo: Claims[]];
  /** Why the userinfo was needed and not had. */
  userinfoFault?: string;
}

export const CALLBACK_PATH = 'oidc/callback';

const TIMEOUT_SECONDS = 10;
/** Anyone can begin a sign-in, so a provider that hangs must not take a socket for each. */
const MOST_CONNECTIONS = 8;

export class Provider {
  private readonly pool: FetchPool;

  constructor(
    private readonly settings: OidcSettings,
    private readonly redirectUri: string,
    network: Network,
  ) {
    this.pool = fetchPool(network, { connections: MOST_CONNECTIONS, maxResponseSize: LIMITS.signInAnswerBytes });
  }

  /** Not kept: sign-ins are few, and a provider that is down is found before the browser is sent there. */
  async discover(): Promise<client.Configuration> {
    const { issuer, client_id, client_secret } = this.settings;
    const url = new URL(issuer);
    const found = await client.discovery(url, client_id, undefined, authenticationBy(client_secret), {
      [client.customFetch]: this.pool.fetch as unknown as client.CustomFetch,
      timeout: TIMEOUT_SECONDS,
      execute: [
        // Checks the ID token's signature, which the library otherwise leaves to TLS.
        client.enableNonRepudiationChecks,
        // eslint-disable-next-line @typescript-eslint/no-deprecated -- the config allows http only on loopback
        ...(url.protocol === 'http:' ? [client.allowInsecureRequests] : []),
      ],
    });
    if (found.serverMetadata().issuer.includes('{tenantid}')) {
      throw new Error("this issuer stands for every Entra tenant; set auth.oidc.issuer to your own tenant's");
    }
    return found;
  }

  /** Dex and Okta send groups only for that scope, while Google, Entra and Keycloak refuse one that they do not know. */
  scopes(found: client.Configuration): string[] {
    const groups = found.serverMetadata().scopes_supported?.includes('groups') ? ['groups'] : [];
    return [...new Set(['openid', ...(this.settings.scopes ?? ['email', 'profile', ...groups])])];
  }

  async signInUrl({ state, nonce, verifier }: Attempt): Promise<URL> {
    const found = await this.discover();
    return client.buildAuthorizationUrl(found, {
      redirect_uri: this.redirectUri,
      scope: this.scopes(found).join(' '),
      state,
      nonce,
      code_challenge: await client.calculatePKCECodeChallenge(verifier),
      code_challenge_method: 'S256',
    });
  }

  /** `query` is what the browser came back with. */
  async redeem(query: URLSearchParams, { state, nonce, verifier }: Attempt): Promise<Answer> {
    const found = await this.discover();
    const tokens = await client.authorizationCodeGrant(found, new URL(`${this.redirectUri}?${query.toString()}`), {
      expectedState: state,
      expectedNonce: nonce,
      pkceCodeVerifier: verifier,
    });
    const idToken = tokens.claims();
    if (!idToken) throw new Error('it sent no ID token');
    if (!found.serverMetadata().userinfo_endpoint || !lacksClaims(idToken, this.settings.groups_claim)) {
      return { sources: [idToken] };
    }
    return client.fetchUserInfo(found, tokens.access_token, idToken.sub).then(
      (userinfo) => ({ sources: [idToken, userinfo] }),
      (error: unknown) => ({ sources: [idToken], userinfoFault: faultOf(error) }),
    );
  }

  /** Redeems a made-up code. A provider that accepts the client then refuses only the code, and this gives null. */
  async refusalOfClient(found: client.Configuration): Promise<string | null> {
    const madeUp = { code: 'tocsin-doctor', redirect_uri: this.redirectUri, code_verifier: 'x'.repeat(43) };
    try {
      await client.genericGrantRequest(found, 'authorization_code', madeUp);
    } catch (error) {
      const isAnswer = error instanceof client.ResponseBodyError;
      if (!isAnswer && !(error instanceof client.WWWAuthenticateChallengeError)) throw error;
      if (!isAnswer || error.error.endsWith('_client')) return faultOf(error);
    }
    return null;
  }

  close(): Promise<unknown> {
    return this.pool.close();
  }
}

/** In the body where the provider takes that, since not all of them undo the escaping of basic authentication. */
function authenticationBy(secret: string | undefined): client.ClientAuth {
  if (secret === undefined) return client.None();
  return (server, ...request) => {
    const takesPost = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    return (takesPost ? client.ClientSecretPost : client.ClientSecretBasic)(secret)(server, ...request);
  };
}

/** The library's own messages are general, and keep the particulars in their causes. */
export function faultOf(error: unknown): string {
  if (error instanceof client.ResponseBodyError || error instanceof client.AuthorizationResponseError) {
    return [error.error, error.error_description].filter(Boolean).join(': ');
  }
  if (error instanceof client.WWWAuthenticateChallengeError) {
    return `${error.cause[0]?.parameters.error ?? "it does not accept tocsin's credentials"} (${error.status})`;
  }
  const { cause } = Object(error) as { cause?: unknown };
  if (cause instanceof Error) return connectErrorIn(cause)?.message ?? faultOf(cause);
  const { status, attribute, body } = Object(cause) as { status?: number; attribute?: string; body?: Claims };
  if (attribute === 'issuer') return `it calls itself ${String(body?.issuer)}, which is not auth.oidc.issuer`;
  return status ? `${messageOf(error)} (${status})` : messageOf(error);
}
