import { z } from 'zod';

// Slack's ids have no small letters, which tells `U012AB` from `Ursula`.
const USER = /^[UW][A-Z0-9_]+$/;
const USER_OR_GROUP = /^[UWS][A-Z0-9_]+$/;

// With no colon, an email cannot be taken for an `operator:` or a `group:`.
const EMAIL = /^[^\s@:\p{C}]+@[^\s@:\p{C}]+$/u;

export const OPERATOR = 'operator:';
/** A group at the sign-in provider. */
export const GROUP = 'group:';
/** An account at the sign-in provider. */
export const ACCOUNT = 'oidc:';

export const isSlackUser = (id: string): boolean => USER.test(id);
export const isSlackGroup = (id: string): boolean => USER_OR_GROUP.test(id) && !USER.test(id);
export const isEmail = (id: string): boolean => EMAIL.test(id);
/** Every other kind of id is an email or has a prefix. */
export const isChatId = (id: string): boolean =>
  !isEmail(id) && ![OPERATOR, GROUP, ACCOUNT].some((prefix) => id.startsWith(prefix));

/** An id as it is compared. Only an email's A to Z are folded: `toLowerCase` would also turn the Kelvin sign into k. */
export function comparable(id: string): string {
  return isEmail(id) ? id.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()) : id;
}

export const email = z.string().refine(isEmail, 'must be an email address');

export const slackUser = z.string().regex(USER, 'must be a Slack member id, such as U012AB, and not a name');

export const mention = z
  .string()
  .refine(
    (id) => USER_OR_GROUP.test(id) || /^@?(?:here|channel)$/.test(id),
    'must be a Slack member id (U012AB), a user group id (S034CD), "here" or "channel"',
  );

export const approver = z
  .string()
  .refine(
    (id) => USER_OR_GROUP.test(id) || /^(?:operator|group):\S/.test(id) || isEmail(id),
    'must be a Slack member id (U012AB), a user group id (S034CD), operator:<name>, an email or group:<name>',
  );

export const NO_APPROVERS = 'must name at least one approver; leave the key out to use the default';
