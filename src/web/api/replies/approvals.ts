import { z } from 'zod';
import type { ApprovalView } from '../../../incidents/approvals/approval-view.js';
import type { ApprovedAction } from '../../../incidents/approvals/outcomes.js';
import { APPROVAL_STATUSES } from '../../../store/tables.js';
import { text, time, labels, data, quotes } from './fields.js';

const preview = z.object({
  step: text,
  executor: text,
  prompt: text.nullable(),
  config: data,
  host: text.nullable(),
  notes: z.array(text).describe('When it is sent, and what about it is known only later.'),
  last_acted_at: time.nullable().describe('When a side effect last acted on its target.'),
});

export const Approval = z.object({
  id: text,
  run_id: text,
  incident_id: text,
  pipeline: text,
  status: z.enum(APPROVAL_STATUSES),
  step: text,
  prompt: text,
  quotes,
  cut_short: z.array(text).describe('What limits kept from the agents before it.'),
  previews: z.array(preview).describe('Every side effect that it lets through.'),
  preview: preview.nullable().describe('The first of them.'),
  approvers: z.array(text).nullable().describe('Null: operators only.'),
  min_approvals: z.int(),
  while_firing: labels.nullable(),
  decision: z
    .discriminatedUnion('status', [
      z.object({ status: z.literal('approved'), by: z.array(text) }),
      z.object({ status: z.literal('rejected'), by: text, comment: text.nullable() }),
      z.object({ status: z.literal('expired') }),
      z.object({
        status: z.literal('withdrawn'),
        why: z.enum(['no_longer_firing', 'incident_closed', 'paused', 'run_ending']),
      }),
    ])
    .nullable(),
  votes: z.array(z.object({ by: text, decision: z.enum(['approve', 'reject']), comment: text.nullable(), at: time })),
  created_at: time,
  expires_at: time,
  settled_at: time.nullable(),
}) satisfies z.ZodType<ApprovalView>;

export const outcome = z.object({
  step: text,
  outcome: z.enum(['waiting', 'under_way', 'done', 'answered', 'failed', 'unknown', 'not_sent']),
  reason: text.nullable(),
}) satisfies z.ZodType<ApprovedAction>;
