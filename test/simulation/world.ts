// The service on a virtual clock, its neighbours, and the truth about each alert. Nothing moves between events.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { VirtualClock } from '../../src/base/virtual-clock.js';
import { criticalIncidents } from '../../src/store/queries/incidents.js';
import { startAlertmanager } from '../support/alertmanager.js';
import { startService } from '../support/app.js';
import { startGateway } from '../support/gateway.js';
import { startTarget } from '../support/target.js';
import { GROUPS, PIPELINES, SERVICES, TENANT } from './pipelines.js';

const PATIENCE_MS = 60_000;

export const newGroup = ({ alertname, zone }) => ({
  zone,
  alerts: Object.entries(SERVICES).map(([service, severity]) => ({
    labels: { alertname, zone, service, severity, stage: 'production', tenant: TENANT },
    fires: false,
    isSilenced: false,
    startsAt: 0,
    /** What the bodies have left tocsin to believe: `firing`, `resolved`, `missing`, or `late` after an old body. */
    lastSaid: 'resolved',
  })),
});

export async function startWorld({ asksAlertmanager }) {
  const clock = new VirtualClock();
  const groups = GROUPS.map(newGroup);
  const alertmanager = await startAlertmanager();
  /** Requests as they arrived, each with how things stood then. */
  const actions = [];
  const pages = [];
  const standing = () => ({
    at: clock.now(),
    groups: structuredClone(groups),
    hasAlertmanager: asksAlertmanager,
    canAsk: asksAlertmanager && !alertmanager.fault,
  });
  const startOps = () =>
    startTarget(({ method, url, headers }) => {
      actions.push({ method, url: `http://${headers.host}${url}`, path: url, run: headers['x-run'], ...standing() });
      return {};
    });
  const hosts = [await startOps(), await startOps()];
  const pager = await startTarget(({ url, body }) => {
    pages.push({ kind: url.slice(1), body, ...JSON.parse(body), ...standing() });
    return {};
  });
  const gateway = await startGateway({ answer: (call) => call.hold() });

  const env = { OPS_URL: hosts[0].url, OPS_TOKEN: TENANT, STAGE: 'production' };
  const hook = (kind) => [kind, { channel: 'webhook', config: { url: `${pager.url}/${kind}` } }];
  const tocsin = await startService({
    clock,
    env,
    pipelines: PIPELINES,
    config: {
      // With no grace, a stop abandons the calls in flight as a crash does.
      server: { shutdown_grace_seconds: 0 },
      executors: { gateway: { url: gateway.url, max_concurrency: 50, read_only_agents: ['triage'] } },
      notifications: Object.fromEntries(['escalate', 'approval', 'resolved'].map(hook)),
      ...(asksAlertmanager && { alertmanager: { url: alertmanager.url } }),
    },
  });

  const heldCalls = () => gateway.calls.filter((call) => !call.answered && !call.cancelled && !call.released);
  return {
    ...{ clock, groups, alertmanager, actions, pages, hosts, gateway, env, tocsin, heldCalls },
    settle: () => settle(tocsin, heldCalls),
    async close() {
      await tocsin.close();
      await Promise.all([alertmanager, pager, gateway, ...hosts].map((server) => server.close()));
    },
  };
}

const questions = new WeakMap();

/** How many requests to Alertmanager are under way. It counts from its first call for a client. */
function openQuestions(client) {
  if (client && !questions.has(client)) {
    const open = new Set();
    questions.set(client, open);
    for (const [name, ask] of Object.entries(client)) {
      if (name === 'isHanging') continue;
      client[name] = (...given) => {
        const answer = ask(...given);
        open.add(answer);
        return answer.finally(() => open.delete(answer));
      };
    }
  }
  return questions.get(client)?.size ?? 0;
}

/** Waits until all that is left to do waits for an agent, a person or time. The tables are read only for this. */
async function settle({ app, clock }, heldCalls) {
  const count = async (rows) =>
    Number((await app.service.store.execute(`select count(*) n from ${rows}`, [])).rows[0].n);
  const deadline = Date.now() + PATIENCE_MS;
  for (let calm = 0, turns = 0; calm < 5; turns++) {
    await nextTurn();
    const now = clock.now();
    const running = await count("runs where status = 'running'");
    const due =
      (await count(`runs where status <> 'running' and due_at <= ${now}`)) +
      (await count(`incidents where due_at <= ${now} or check_at <= ${now}`)) +
      (await count(`approvals where settled_at is null and expires_at <= ${now}`)) +
      (await criticalIncidents(app.service.store, { since: now - 900_000, limit: 1 })).length +
      (await count("outbox where status = 'pending'"));
    const isBusy = running !== heldCalls().length || openQuestions(app.service.alertmanager) > 0;
    calm = isBusy || due > 0 ? 0 : calm + 1;
    // Never while a run is at work, or its question to Alertmanager could time out.
    if (!isBusy && due > 0 && turns % 200 === 199) clock.advance(250);
    if (Date.now() > deadline) throw new Error(`it did not settle: ${running} runs at work, ${due} things due`);
  }
}
