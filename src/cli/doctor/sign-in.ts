import type { OidcSettings } from '../../config/auth.js';
import type { Config } from '../../config/types.js';
import { CALLBACK_PATH, faultOf, Provider } from '../../web/console/oidc/provider.js';
import { publicAddress } from '../../web/console/sign-in.js';
import { failed, type Finding, ok, warning } from './finding.js';

const CHECK = 'sign-in';

/** Signs nobody in, so it cannot see which groups the provider sends. */
export async function examineSignIn(config: Config, oidc: OidcSettings): Promise<Finding[]> {
  const redirectUri = publicAddress(config, CALLBACK_PATH);
  const provider = new Provider(oidc, redirectUri, config.network);
  const findings: Finding[] = [];
  try {
    const found = await provider.discover();
    const refusal = await provider.refusalOfClient(found);
    const asked = `tocsin asks for ${provider.scopes(found).join(', ')}; register ${redirectUri} as its redirect URI`;
    findings.push(
      refusal === null
        ? ok(CHECK, `${oidc.issuer} answers; ${asked}`)
        : failed(CHECK, `the provider refuses tocsin (${refusal})`, 'check auth.oidc.client_id and client_secret'),
    );
  } catch (error) {
    findings.push(failed(CHECK, faultOf(error), 'check auth.oidc.issuer, and set HTTPS_PROXY if it needs a proxy'));
  } finally {
    await provider.close();
  }
  if (Object.values(oidc.roles).flat().length === 0) {
    findings.push(
      warning(CHECK, 'auth.oidc.roles is empty, so nobody is let in', 'give a role to a group or an email'),
    );
  }
  return findings;
}
