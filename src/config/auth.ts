// The keys under `auth`.
import { z } from 'zod';
import { comparable, email, OPERATOR, slackUser } from '../pipeline/people.js';
import { headerName, httpUrl, text } from './keys.js';

/** Each may do all that those before it may. */
export const ROLES = ['viewer', 'responder', 'admin'] as const;

export type Role = (typeof ROLES)[number];

const sender = z.strictObject({
  name: text.describe('Shown on its incidents.'),
  token: text.optional().describe('Sent as a bearer token, or as the password of basic authentication.'),
  hmac_secret: text.optional().describe("The secret of Grafana's HMAC signature."),
  signature_header: headerName.default('X-Grafana-Alerting-Signature').describe('Holds the signature.'),
  timestamp_header: headerName.optional().describe('Holds the signed time, if Grafana sends one.'),
});

const operator = z.strictObject({
  name: text.describe('Kept with what they decide. As an approver: operator:<name>.'),
  token: text.optional().describe('Opens the API and the console. Required unless there is an `email`.'),
  role: z
    .enum(ROLES)
    .default('admin')
    .describe('A viewer only reads, a responder works on incidents, and an admin also steers tocsin.'),
  slack_user: slackUser.optional().describe('Their Slack member id, so that they count as one person.'),
  email: email.optional().describe('Their email at the sign-in provider, so that they count as one person.'),
});

const holders = (role: Role): z.ZodDefault<z.ZodArray<z.ZodString>> =>
  z.array(text).default([]).describe(`The groups and verified emails that have the ${role} role.`);

const oidc = z.strictObject({
  issuer: httpUrl.describe("The provider's issuer, such as https://accounts.google.com."),
  client_id: text.describe("tocsin's id at the provider."),
  client_secret: text.optional().describe('Its secret. A public client has none.'),
  scopes: z
    .array(text)
    .optional()
    .describe('Asked for besides openid. By default email, profile and, if the provider lists it, groups.'),
  groups_claim: text.default('groups').describe('The claim that lists groups, such as roles or realm_access.roles.'),
  roles: z
    .strictObject({ viewer: holders('viewer'), responder: holders('responder'), admin: holders('admin') })
    .prefault({})
    .describe('Whoever fits none of these is not let in.'),
});

export const authSchema = z.strictObject({
  senders: z.array(sender).default([]).describe('Who may send alerts.'),
  operators: z.array(operator).default([]).describe('Who may use the API and the console.'),
  oidc: oidc.optional().describe('Sign-in to the console through OpenID Connect.'),
});

export type AuthSettings = z.output<typeof authSchema>;
export type Operator = AuthSettings['operators'][number];
export type OidcSettings = NonNullable<AuthSettings['oidc']>;

/** Otherwise tocsin makes a token of each kind, so that adding only `oidc` does not shut the senders out. */
export function hasOwnTokens(auth: AuthSettings | undefined): boolean {
  return auth !== undefined && (auth.senders.length > 0 || auth.operators.length > 0);
}

export const GENERATED_OPERATOR: Operator = { name: 'admin', role: 'admin' };

/** Every name that an operator goes by, as an approver and in a vote. */
export function idsOf({ name, slack_user, email }: Operator): [string, ...string[]] {
  return [OPERATOR + name, ...[slack_user, email].flatMap((id) => (id ? [comparable(id)] : []))];
}
