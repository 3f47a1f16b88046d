// Every way in, with the least that it takes. A row's function makes what `:id` or a button's value stands for.
import { verdictKey } from '../../../src/incidents/marks/offers.js';
import { ALERTMANAGER_PATH } from '../../../src/web/no-alertmanager.js';

const incident = async (make) => (await make.triaged()).id;
const run = async (make) => (await make.triaged()).run_id;
const verdict = async (make) => `${await run(make)}.${verdictKey({ step: 'triage', round: 0 })}`;
const approval = async (make) => (await make.waiting()).id;
const waitingRun = async (make) => (await make.waiting()).run_id;
const pause = (make) => make.pause();
const text = { text: 'Why?' };

/** Each is tried with a token, and under /console with a session. Every POST is also a button on some page. */
export const API = [
  ['GET /api/incidents', 'viewer'],
  ['GET /api/incidents/:id', 'viewer', incident],
  ['GET /api/incidents/:id/report', 'viewer', incident],
  ['GET /api/runs', 'viewer'],
  ['GET /api/runs/:id', 'viewer', run],
  ['GET /api/runs/:id/marks', 'viewer', run],
  ['GET /api/approvals', 'viewer'],
  ['GET /api/approvals/:id', 'viewer', approval],
  ['GET /api/report', 'viewer'],
  ['GET /api/status', 'viewer'],
  ['GET /api/audit', 'viewer'],
  ['GET /api/pauses', 'viewer'],
  ['GET /api/schedules', 'viewer'],
  ['POST /api/incidents/:id/acknowledge', 'responder', incident],
  ['POST /api/incidents/:id/rerun', 'responder', incident],
  ['POST /api/incidents/:id/questions', 'responder', incident, text],
  ['POST /api/incidents/:id/notes', 'responder', incident, text],
  ['POST /api/incidents/:id/close', 'responder', incident],
  ['POST /api/runs/:id/marks', 'responder', run, { verdict: 'right' }],
  ['POST /api/approvals/:id', 'responder', approval, { decision: 'reject' }],
  ['POST /api/runs', 'admin', null, { pipeline: 'triage' }],
  ['POST /api/runs/:id/cancel', 'admin', waitingRun],
  ['POST /api/reload', 'admin'],
  ['POST /api/pause', 'admin'],
  ['POST /api/pause', 'admin', null, { matchers: ['service="none"'] }],
  ['POST /api/pauses/:id/lift', 'admin', pause],
  ['POST /api/resume', 'admin'],
];

/** They take a session, and no token. */
export const PAGES = [
  ['GET /', 'viewer'],
  ['GET /incidents', 'viewer'],
  ['GET /incidents/:id', 'viewer', incident],
  ['GET /incidents/:id/graph.svg', 'viewer', incident],
  ['GET /incidents/:id/report', 'viewer', incident],
  ['GET /runs', 'viewer'],
  ['GET /runs/:id', 'viewer', run],
  ['GET /runs/:id', 'viewer', waitingRun],
  ['GET /approvals', 'viewer'],
  ['GET /approvals/:id', 'viewer', approval],
  ['GET /marks', 'viewer'],
  ['GET /pipelines', 'viewer'],
  ['GET /pipelines/:id', 'viewer', () => 'triage'],
  ['GET /pauses', 'viewer'],
  ['GET /report', 'viewer'],
  ['GET /audit', 'viewer'],
  ['GET /status', 'viewer'],
  ['POST /console/sign-out', 'viewer'],
];

/** A `member` is in the workspace, and is neither an operator nor an approver. A dialog that opens is submitted too. */
export const SLACK = [
  ['acknowledge', 'member', incident],
  ['approve', 'responder', approval],
  ['reject', 'responder', approval],
  ['rerun', 'responder', incident],
  ['silence', 'responder', incident],
  ['right', 'responder', verdict],
  ['wrong', 'responder', verdict],
  ['cause', 'responder', verdict],
  ['hint', 'responder', incident],
  ['note', 'responder', incident],
  ['close', 'responder', incident],
];

/** No role matters to these. Each has the status that a stranger gets, which is the one that an admin gets too. */
export const NO_ROLE = [
  ['GET /healthz', 200],
  ['GET /readyz', 200],
  ['GET /metrics', 200],
  ['GET /openapi.json', 200],
  ['GET /sign-in', 303],
  ['GET /{*unknown}', 404, '/mistyped'],
  ['POST /sign-in', 401],
  ['GET /oidc/sign-in', 404],
  ['GET /oidc/callback', 404],
  ['POST /webhook', 401],
  ['PUT /webhook', 401],
  ['POST /slack/events', 401],
  [`POST ${ALERTMANAGER_PATH}`, 400, '/api/v2/alerts'],
];
