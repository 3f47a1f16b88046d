import { z } from 'zod';
import { textsOf } from '../../alerts/listed-alert.js';
import { approvalView } from '../../incidents/approvals/approval-view.js';
import { decideApproval } from '../../incidents/approvals/decide.js';
import { outcomesOf } from '../../incidents/approvals/outcomes.js';
import type { Masker } from '../../base/masker.js';
import { messageOf } from '../../base/text.js';
import { isRecord } from '../../base/values.js';
import { RUN_STATUSES } from '../../engine/result.js';
import { acknowledge, cancel, rerun, startByHand } from '../../incidents/actions.js';
import { closeByHand } from '../../incidents/close-by-hand.js';
import { incidentSummary, wholeIncident } from '../../incidents/incident-view.js';
import { runSummary, wholeRun } from '../../incidents/runs/run-view.js';
import { scheduleViews } from '../../incidents/schedules/schedule-view.js';
import { authorize } from '../../incidents/people.js';
import { found, Refusal } from '../../incidents/refusal.js';
import { periodSchema, reportOf } from '../../incidents/totals/report.js';
import { incidentReport } from '../../notify/text/report/report.js';
import { findApproval } from '../../store/queries/approvals.js';
import { StoreUnavailable } from '../../store/store.js';
import { APPROVAL_STATUSES, INCIDENT_STATUSES, type Tables } from '../../store/tables.js';
import { type Endpoint, endpoint, MARKDOWN, name, nothing, paging } from './endpoint.js';
import { AUDIT_ENDPOINT } from './audit.js';
import { MARK_ENDPOINTS } from './marks.js';
import { REMARK_ENDPOINTS, typed } from './remarks.js';
import { findPage, type Listed, searchFieldsOf } from './search.js';
import { PAUSE_ENDPOINTS } from './pauses.js';
import { statusOf } from './status.js';

function list<Table extends Listed>(
  table: Table,
  returns: Endpoint['returns'],
  statuses: readonly [string, ...string[]],
  view: (row: Tables[Table], masker: Masker) => unknown,
): Endpoint {
  return endpoint({
    route: `GET /api/${table}`,
    summary: `List ${table}, newest first`,
    returns,
    input: z.strictObject({
      status: z.enum(statuses).optional(),
      pipeline: name.optional(),
      ...searchFieldsOf(table),
      ...paging,
    }),
    async answer({ service, input }) {
      const { items, next } = await findPage(service, table, input);
      return { items: items.map((item) => view(item, service.masker)), next };
    },
  });
}

// `z.record` would drop a label named `__proto__`.
const texts = z
  .unknown()
  .refine(
    (map) => isRecord(map) && Object.values(map).every((value) => typeof value !== 'object'),
    'must map names to text, numbers or booleans',
  )
  .meta({ type: 'object', additionalProperties: { type: ['string', 'number', 'boolean'] } })
  .default({})
  .transform((map) => textsOf(map));

/** The operators' API. The console goes through it too. */
export const ENDPOINTS: Endpoint[] = [
  list('incidents', 'IncidentPage', INCIDENT_STATUSES, incidentSummary),
  endpoint({
    route: 'GET /api/incidents/:id',
    summary: 'One incident, with its alerts, runs, approvals and messages',
    returns: 'Incident',
    input: nothing,
    answer: ({ service, id }) => wholeIncident(service, id),
  }),
  endpoint({
    route: 'GET /api/incidents/:id/report',
    summary: "A postmortem's facts, as Markdown",
    returns: MARKDOWN,
    input: nothing,
    answer: ({ service, id }) => incidentReport(service, id),
  }),
  endpoint({
    route: 'POST /api/incidents/:id/acknowledge',
    summary: 'Acknowledge an incident, which ends its reminders',
    returns: 'IncidentSummary',
    input: nothing,
    answer: async ({ service, id, person }) => incidentSummary(await acknowledge(service, id, person), service.masker),
  }),
  endpoint({
    route: 'POST /api/incidents/:id/rerun',
    summary: "Run an open incident's pipeline again",
    returns: 'RunSummary',
    status: 202,
    input: z.strictObject({ hint: typed.nullish() }),
    answer: async ({ service, id, person, input }) => runSummary(await rerun(service, id, person, input.hint)),
  }),
  endpoint({
    route: 'POST /api/incidents/:id/close',
    summary: 'Close an open incident by hand; an alert that still fires opens one again',
    returns: 'IncidentSummary',
    input: z.strictObject({ reason: typed.nullish() }),
    answer: async ({ service, id, person, input }) =>
      incidentSummary(await closeByHand(service, id, person, input.reason), service.masker),
  }),
  ...REMARK_ENDPOINTS,

  list('runs', 'RunPage', RUN_STATUSES, runSummary),
  endpoint({
    route: 'GET /api/runs/:id',
    summary: 'One run, with its steps',
    returns: 'Run',
    input: nothing,
    answer: ({ service, id }) => wholeRun(service, id),
  }),
  endpoint({
    route: 'POST /api/runs',
    action: 'start',
    summary: 'Start a pipeline by name, in an incident of its own',
    returns: 'RunSummary',
    status: 202,
    input: z.strictObject({ pipeline: z.string(), labels: texts, annotations: texts }),
    answer: async ({ service, input, person }) => runSummary(await startByHand(service, input, person)),
  }),
  endpoint({
    route: 'POST /api/runs/:id/cancel',
    summary: 'Cancel a run; a write in flight is left to finish',
    returns: 'Run',
    input: nothing,
    async answer({ service, id, person }) {
      await cancel(service, id, person);
      return wholeRun(service, id);
    },
  }),
  ...MARK_ENDPOINTS,
  endpoint({
    route: 'GET /api/report',
    summary: 'For a period: how often each pipeline was right, what it cost and how long people took',
    returns: 'Report',
    input: periodSchema,
    answer: ({ service, catalog, input }) => reportOf(service, catalog.all(), input),
  }),

  list('approvals', 'ApprovalPage', APPROVAL_STATUSES, approvalView),
  endpoint({
    route: 'GET /api/approvals/:id',
    summary: 'One approval, with what will be sent, who has decided, and what became of it',
    returns: 'WholeApproval',
    input: nothing,
    async answer({ service, id }) {
      const approval = found(await findApproval(service.store, { id }), `approval ${id}`);
      return { ...approvalView(approval, service.masker), outcomes: await outcomesOf(service, approval) };
    },
  }),
  endpoint({
    route: 'POST /api/approvals/:id',
    action: 'decide',
    summary: 'Approve or reject; 403 for someone who is no approver, 409 once it is settled',
    returns: 'Approval',
    input: z.strictObject({ decision: z.enum(['approve', 'reject']), comment: z.string().max(2000).nullish() }),
    answer: async ({ service, id, person, input }) =>
      approvalView(await decideApproval(service, id, person, input), service.masker),
  }),

  AUDIT_ENDPOINT,
  endpoint({
    route: 'GET /api/status',
    summary: 'The state of the queue, the pipelines, Slack, the outbox and the gateways',
    returns: 'Status',
    input: nothing,
    answer: statusOf,
  }),
  endpoint({
    route: 'POST /api/reload',
    summary: 'Load the pipeline files again; 400 with the problems of a bad set',
    returns: 'Reloaded',
    input: nothing,
    async answer({ service, catalog, person }) {
      await authorize(service, person, 'reload');
      const pipelines = await catalog.reload(person.id).catch((error: unknown) => {
        throw error instanceof StoreUnavailable ? error : new Refusal('invalid', messageOf(error));
      });
      return { pipelines: pipelines.map((pipeline) => pipeline.name) };
    },
  }),
  ...PAUSE_ENDPOINTS,
  endpoint({
    route: 'GET /api/schedules',
    summary: 'The pipelines that have a schedule, with their next and last due times',
    returns: 'Schedules',
    input: nothing,
    answer: async ({ service, catalog, worker }) => ({
      items: await scheduleViews(service, catalog.all(), worker.paused),
    }),
  }),
];
