// The two halves of a sign-in through the provider. Nothing is stored between them, so any replica can take the second.
import type { Request, Response } from 'express';
import { brief } from '../../../base/lines.js';
import { keyOf } from '../../../base/hash.js';
import type { OidcSettings } from '../../../config/auth.js';
import { amendAudit, audited } from '../../../incidents/audit/audited.js';
import { accountId, accountPerson } from '../../../incidents/accounts.js';
import { Refusal } from '../../../incidents/refusal.js';
import type { Service } from '../../../incidents/service.js';
import type { Account } from '../../../store/tables.js';
import { newSecret, SecretCookie, sign } from '../cookies.js';
import type { Sessions } from '../sessions.js';
import { ownPage, publicAddress, showingRefusal } from '../sign-in.js';
import { accountOf, hasTooManyGroups } from './claims.js';
import { type Answer, type Attempt, CALLBACK_PATH, faultOf, Provider } from './provider.js';

/** For the password and the second factor. */
const ATTEMPT_LIFETIME_MS = 15 * 60_000;
/** The page to return to travels in `state`, which providers limit. */
const MOST_NEXT_CHARS = 300;

export class OidcSignIn {
  private readonly provider: Provider;
  private readonly cookie: SecretCookie;

  constructor(
    private readonly service: Service,
    private readonly settings: OidcSettings,
    private readonly sessions: Sessions,
  ) {
    const { config } = service;
    this.provider = new Provider(settings, publicAddress(config, CALLBACK_PATH), config.network);
    // Lax, since the browser must send it on its way back from another site.
    this.cookie = new SecretCookie(config, 'tocsin_sign_in', 'lax');
  }

  async begin(request: Request, response: Response): Promise<void> {
    const asked = ownPage(queryOf(request).get('next'));
    const next = asked.length <= MOST_NEXT_CHARS ? asked : './';
    await showingRefusal(this.service, response, next, async () => {
      // Kept if there is one, so that several tabs can sign in at once.
      const secret = this.cookie.read(request) ?? newSecret();
      const seed = `${newSecret()}.${Buffer.from(next).toString('base64url')}`;
      const url = await this.ask(this.provider.signInUrl(attemptOf(secret, seed)));
      this.cookie.set(response, secret, ATTEMPT_LIFETIME_MS);
      response.redirect(303, url.href);
    });
  }

  async finish(request: Request, response: Response): Promise<void> {
    const query = queryOf(request);
    const [state, secret] = [query.get('state') ?? '', this.cookie.read(request)];
    const [random = '', page = ''] = state.split('.');
    const next = ownPage(Buffer.from(page, 'base64url').toString());
    const attempt = secret && attemptOf(secret, `${random}.${page}`);
    await showingRefusal(this.service, response, next, () =>
      audited(this.service, { who: null, via: 'console', action: 'sign_in' }, async (service) => {
        if (!attempt || keyOf(attempt.state) !== keyOf(state)) {
          throw new Refusal('forbidden', 'this sign-in began in another browser, or over 15 minutes ago; try again');
        }
        const answer = await this.ask(this.provider.redeem(query, attempt));
        const account = accountOf(answer.sources, this.settings.groups_claim);
        const who = accountId(account);
        amendAudit(service, { who });
        if (!accountPerson(service.config, account)) throw this.refusalOf(account, answer);
        await this.sessions.open(service.store, account, request, response);
        if (answer.userinfoFault) service.log.warn('the userinfo could not be read', { error: answer.userinfoFault });
        service.log.info('signed in to the console', { by: who });
        response.redirect(303, publicAddress(service.config, next));
      }),
    );
  }

  private ask<T>(asking: Promise<T>): Promise<T> {
    return asking.catch((error: unknown) => {
      const fault = brief(this.service.masker.text(faultOf(error)), 500);
      this.service.log.warn('a sign-in through auth.oidc failed', { error: fault });
      throw new Refusal('upstream', `the sign-in at ${new URL(this.settings.issuer).host} failed (${fault})`);
    });
  }

  /** It says what the provider sent, since whoever sets this up cannot see that anywhere else. */
  private refusalOf(account: Account, { sources: [idToken], userinfoFault }: Answer): Refusal {
    const claim = this.settings.groups_claim;
    const facts = [
      account.groups.length > 0
        ? `your groups are ${brief(account.groups.join(', '), 500)}`
        : `the provider sent no "${claim}" for you`,
      hasTooManyGroups(idToken, claim) && 'you are in more groups than it puts in a token',
      userinfoFault && `its userinfo could not be read (${brief(userinfoFault, 200)})`,
      account.email === null && 'it vouches for no email of yours',
    ];
    return new Refusal(
      'forbidden',
      `auth.oidc.roles gives ${account.name} no role: ${facts.filter(Boolean).join('; ')}`,
    );
  }
}

/** Only the browser that holds `secret` can finish the attempt, and only `seed` shows in the address bar. */
function attemptOf(secret: string, seed: string): Attempt {
  const derive = (purpose: string): string => sign(secret, `${purpose} ${seed}`);
  return { state: `${seed}.${derive('state')}`, nonce: derive('nonce'), verifier: derive('verifier') };
}

function queryOf({ url }: Request): URLSearchParams {
  return new URLSearchParams(url.replace(/^[^?]*/, ''));
}
