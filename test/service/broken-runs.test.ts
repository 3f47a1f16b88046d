import { expect, test } from '@jest/globals';
import { settle } from '../../src/incidents/approvals/settle.js';
import { changeIncident } from '../../src/incidents/change-incident.js';
import { ticketOf } from '../../src/incidents/runs/queue-run.js';
import { approvalsOfRun } from '../../src/store/queries/approvals.js';
import { dropJournal, findRun } from '../../src/store/queries/runs.js';
import { firing, group } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

const ask = { name: 'ask', executor: 'human', prompt_template: 'Go on?' };

/** Approves a waiting run, and does `meanwhile` between its worker's claim and the reading of its journal. */
async function resumeAfter(meanwhile) {
  const service = await use(startService({ pipelines: { ask: { trigger: {}, steps: [ask] } } }));
  const { worker, service: parts } = service.app;
  const { store } = parts;
  const [{ run_id: id }] = await service.send(group('Leak', [firing({ alertname: 'Leak' })]));
  await until('it to wait', async () => (await service.all('runs', 'status=waiting')).length === 1);
  const [approval] = await approvalsOfRun(store, { run: id });

  const execute = store.execute.bind(store);
  let wasRead = false;
  store.execute = async (sql, parameters) => {
    if (!sql.includes('from "journal"')) return execute(sql, parameters);
    store.execute = execute;
    await meanwhile({ worker, store, run: await findRun(store, { id }) });
    return execute(sql, parameters).finally(() => (wasRead = true));
  };
  const handedBack = async () => wasRead && (await parts.queue.missing([id])).has(id);
  await changeIncident(parts, approval.incident_id, (change) =>
    settle(change, approval, { status: 'approved', by: ['U1'] }),
  );
  await until('the first worker to finish', handedBack);
  const errors = service.logged.filter(({ level }) => level === 'error').map(({ message }) => message);
  return { errors, status: (await findRun(store, { id })).status };
}

test('a run that another worker has taken and ended is not reported as broken', async () => {
  const ended = await resumeAfter(({ worker, run }) => worker.advance(ticketOf(run), null));
  expect(ended).toEqual({ errors: [], status: 'completed' });
});

test('a run whose journal is gone fails, and the log says why', async () => {
  const ended = await resumeAfter(({ store, run }) => store.write((tx) => dropJournal(tx, { run: run.id })));
  expect(ended).toEqual({ errors: ['a run broke: it has begun and has no journal'], status: 'failed' });
});
