import { z } from 'zod';

// Slack's ids have no small letters, which tells `U012AB` from `Ursula`.
const USER = /^[UW][A-Z0-9_]+$/;
const USER_OR_GROUP = /^[UWS][A-Z0-9_]+$/;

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
    (id) => USER_OR_GROUP.test(id) || /^operator:\S/.test(id),
    'must be a Slack member id (U012AB), a user group id (S034CD) or operator:<name>',
  );

/** Whether a notification template's own text holds the markup of a mention. */
export const hasMention = (text: string): boolean => /<(?:@|!(?!date))/.test(text);

export const NO_APPROVERS = 'must name at least one approver; leave the key out to use the default';
