import { expect, test } from '@jest/globals';
import { findRun, updateRun } from '../../src/store/queries/runs.js';
import { SUSPECTS_LINE } from '../../src/worker/scheduling/suspects.js';
import { firing, group } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

const ask = { name: 'ask', executor: 'human', prompt_template: 'Go on?' };

test('a worker that was only frozen takes its crash back, but not for ever', async () => {
  const service = await use(startService({ pipelines: { ask: { trigger: {}, steps: [ask] } } }));
  const { store } = service.app.service;
  const runs = [];
  for (const name of ['Once', 'Often']) runs.push((await service.send(group(name, [firing({ alertname: name })])))[0]);
  await until('both to wait', async () => (await service.all('runs', 'status=waiting')).length === 2);
  const [once, often] = runs.map(({ run_id }) => run_id);
  // As another replica leaves a run that it took over for the second time.
  const suspect = (id, excused) => {
    const crashes = { count: 2, alone: 0, trial: null, excused };
    const place = { waits_for: SUSPECTS_LINE, wait_priority: 2, due_at: null };
    return store.write((tx) => updateRun(tx, id, { ...place, crashes, worker: service.app.worker.id }));
  };
  await Promise.all([suspect(once, 0), suspect(often, 3)]);
  // No trial begins while suspects keep arriving.
  const settled = async (id, isSettled) => {
    service.app.worker.suspects.noteWaiting();
    return isSettled(await findRun(store, { id }));
  };

  await service.eventually('the first to go on', () => settled(once, ({ crashes }) => crashes === null));
  await service.eventually('the second to be judged', () => settled(often, ({ worker }) => worker === null));
  expect(await findRun(store, { id: often })).toMatchObject({ waits_for: SUSPECTS_LINE, crashes: { count: 2 } });
});
