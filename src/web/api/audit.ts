import { z } from 'zod';
import { readAudit } from '../../incidents/audit/audit-view.js';
import { AUDIT_OUTCOMES } from '../../store/audit-entry.js';
import { type Endpoint, endpoint, name, paging } from './endpoint.js';
import { period, periodOf } from './period.js';

export const auditFilter = z.strictObject({
  who: name.trim().optional().describe("An operator's name, another person's id, or `tocsin` for side effects."),
  action: name.trim().optional().describe('Such as `approve`, `pause` or `side_effect`.'),
  outcome: z.enum(AUDIT_OUTCOMES).optional(),
  pipeline: name.optional(),
  incident: name.optional(),
  run: name.optional(),
  ...period,
});

export const AUDIT_ENDPOINT: Endpoint = endpoint({
  route: 'GET /api/audit',
  summary: 'Who did what, with refusals and side effects, newest first',
  returns: 'AuditPage',
  input: auditFilter.extend(paging),
  answer: ({ service, person, input }) =>
    readAudit(service, person, { ...input, ...periodOf(input, service.clock.now()) }),
});
