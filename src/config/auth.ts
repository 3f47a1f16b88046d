// The keys under `auth`.
import { z } from 'zod';
import { slackUser } from '../pipeline/people.js';
import { headerName, text } from './keys.js';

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
  token: text.describe('Opens the API and the console.'),
  role: z
    .enum(ROLES)
    .default('admin')
    .describe('A viewer only reads, a responder works on incidents, and an admin also steers tocsin.'),
  slack_user: slackUser.optional().describe('Their Slack member id, so that they count as one person.'),
});

export const authSchema = z.strictObject({
  senders: z.array(sender).default([]).describe('Who may send alerts.'),
  operators: z.array(operator).default([]).describe('Who may use the API and the console.'),
});
