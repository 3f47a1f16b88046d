// Reads who someone is from what the provider says, in the ways that providers say it.
import { truncate } from '../../../base/text.js';
import { isRecord, own } from '../../../base/values.js';
import { comparable, isEmail } from '../../../pipeline/people.js';
import type { Account } from '../../../store/tables.js';

export type Claims = Record<string, unknown> & { sub: string };

/** The longest that an email can be. */
const MOST_NAME_CHARS = 254;

/** `sources` are the ID token and, if it was asked for, the userinfo. */
export function accountOf(sources: [Claims, ...Claims[]], groupsClaim: string): Account {
  const [{ sub }] = sources;
  const email = sources.map(verifiedEmail).find(Boolean) ?? null;
  const names = ['email', 'preferred_username'].flatMap((claim) => sources.map((source) => source[claim]));
  const name = email ?? names.find((each): each is string => typeof each === 'string' && each !== '') ?? sub;
  return {
    subject: sub,
    name: comparable(truncate(name.toWellFormed().replace(/\p{C}/gu, ''), MOST_NAME_CHARS)),
    email,
    groups: sources.map((source) => groupsIn(source, groupsClaim)).find(Boolean) ?? [],
  };
}

/** Okta's ID token, for one, leaves these to the userinfo. */
export function lacksClaims(idToken: Claims, groupsClaim: string): boolean {
  return !groupsIn(idToken, groupsClaim) || !verifiedEmail(idToken);
}

/** Past 200 groups, Entra sends a pointer to its own API in their place. */
export function hasTooManyGroups({ _claim_names: elsewhere }: Claims, groupsClaim: string): boolean {
  return isRecord(elsewhere) && Object.hasOwn(elsewhere, groupsClaim);
}

/** Entra has `xms_edov` in place of `email_verified`, and some providers send the flag as text. */
function verifiedEmail({ email, email_verified, xms_edov }: Claims): string | null {
  const flag = email_verified ?? xms_edov;
  if ((flag !== true && flag !== 'true') || typeof email !== 'string') return null;
  return email.length <= MOST_NAME_CHARS && isEmail(email) ? comparable(email) : null;
}

/** A claim's name may hold dots itself, as a URL does. One group may come without a list around it. */
function groupsIn(claims: Claims, claim: string): string[] | null {
  const inside = (value: unknown, key: string): unknown => (isRecord(value) ? own(value, key) : undefined);
  const groups = own(claims, claim) ?? claim.split('.').reduce(inside, claims);
  if (groups === undefined || groups === null) return null;
  return [groups].flat().filter((group) => typeof group === 'string');
}
