// People who signed in through the provider.
import { ROLES } from '../config/auth.js';
import type { Config } from '../config/types.js';
import { ACCOUNT, comparable, GROUP, isEmail } from '../pipeline/people.js';
import type { Account } from '../store/tables.js';
import type { Person } from './people.js';

export function accountId({ email, name }: Account): string {
  return email ?? ACCOUNT + name;
}

/** With the highest role that the config gives their email or their groups. Null if it gives none. */
export function accountPerson({ auth }: Config, account: Account): Person | null {
  const { subject, name, email, groups } = account;
  const emails = email === null ? [] : [email];
  const namedAs = [...emails, ...groups.map((group) => GROUP + group)];
  const fits = (entry: string): boolean =>
    namedAs.includes(isEmail(entry) || entry.startsWith(GROUP) ? comparable(entry) : GROUP + entry);
  const role = ROLES.findLast((each) => auth?.oidc?.roles[each].some(fits));
  if (!role) return null;
  // The name is among them so that two accounts which claim one email are one person, even unverified.
  return { id: accountId(account), ids: [`${ACCOUNT}sub:${subject}`, ACCOUNT + name, ...emails], role, namedAs };
}
