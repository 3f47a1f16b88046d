import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { markedRunsBetween, latestOfRecord, runsToMark, trackRecordsOf } from '../../src/store/queries/marks.js';
import { findApproval } from '../../src/store/queries/approvals.js';
import { findRun } from '../../src/store/queries/runs.js';
import { firing, group, resolved } from '../support/alerts.js';
import { startService } from '../support/app.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../support/client.js';
import { until } from '../support/until.js';

const BO = 'the-token-of-bo';

/** An agent's name is its score, unless its prompt is one. */
const ask = (name, agent = '0.9', more = {}) => ({
  name,
  executor: 'gateway',
  executor_config: { agent },
  prompt_template: 'Why?',
  ...more,
});
const signOff = { name: 'sign-off', executor: 'human', prompt_template: 'Go?' };
const byItem = { prompt_template: '{{ item }}' };
const PIPELINES = {
  plain: [
    ask('first', '0.8'),
    ask('second', '0.9', { verifier: { executor: 'gateway', executor_config: { agent: '0.4' } } }),
  ],
  fan: [{ fan_out: { ...ask('each', '0', byItem), over: [0.8, 0.9] } }],
  items: [{ loop: { name: 'all', over: [0.8, 0.9], parallel: true, steps: [ask('look', '0', byItem), signOff] } }],
  skipping: [
    ask('first', '0.8'),
    { fan_out: { name: 'all', over: [0.9, 0], steps: [ask('look', '0', { ...byItem, when: 'item' }), signOff] } },
  ],
  rounds: [
    {
      repeat: {
        until: 'repeat_index == 1',
        steps: [ask('look', '0', { prompt_template: '0.{{ 8 + repeat_index }}' })],
      },
    },
  ],
  gated: [ask('look', '0.9', { min_precision: 0.5 }), ask('check', '0.9', { min_precision: 0.5 }), ask('tell')],
  weak: [{ fan_out: { name: 'all', over: [0.4, 0.9], steps: [ask('look', '0', byItem)] } }],
  none: [{ end: { status: 'escalated' } }],
  ...Object.fromEntries(['edited', 'people', 'kept'].map((name) => [name, [ask('look')]])),
  held: [
    ask('look'),
    { name: 'hold', executor: 'http', executor_config: { method: 'GET', url: 'http://127.0.0.1/held' } },
  ],
};

let tocsin, store, release;
let made = 0;

beforeAll(async () => {
  const operators = [
    { name: 'ana', token: OPERATOR_TOKEN },
    { name: 'bo', token: BO },
  ];
  tocsin = await startService({
    config: {
      retention_days: 5 / 86_400,
      executors: { gateway: {} },
      auth: { senders: [{ name: 'prometheus', token: SENDER_TOKEN }], operators },
    },
    executors: {
      gateway: ({ config, prompt }) => ({
        confidence: Number(prompt) || Number(config.agent),
        summary: 'A bad deploy.',
      }),
      http: () => new Promise((resolve) => (release = resolve)),
    },
    pipelines: Object.fromEntries(
      Object.entries(PIPELINES).map(([p, steps]) => [p, { trigger: { match: { p } }, steps }]),
    ),
  });
  ({ store } = tocsin.app.service);
});
afterAll(() => tocsin.close());

const send = async (p, name = `A${++made}`, make = firing) =>
  (await tocsin.send(group(name, [make({ alertname: name, p })])))[0];
const run = async (p, name) => (await tocsin.ended((await send(p, name)).run_id)).id;
const mark = (id, body, token) => tocsin.post(`/api/runs/${id}/marks`, body, token);
const queue = async (pipeline) => (await runsToMark(store, { pipeline, limit: 10 })).map(({ id }) => id);
const tally = async (name) =>
  (await markedRunsBetween(store, { from: 0, before: 2 ** 50 })).find(({ pipeline }) => pipeline === name);

/** Each track record as its kind, its name and its verdicts' scores, a wrong one's negative. */
async function records(pipeline) {
  const all = [];
  for (const { key, subject } of await trackRecordsOf(store, { pipeline, limit: 10 })) {
    const verdicts = await latestOfRecord(store, { record: key, limit: 200 });
    all.push([
      subject.kind,
      subject.name,
      ...verdicts.map(({ score, is_right }) => (is_right ? score : -score)).sort(),
    ]);
  }
  return all.sort();
}

async function offersOf({ run_id }) {
  const asked = await until('two approvals', async () => {
    const own = (await tocsin.all('approvals')).filter((each) => each.run_id === run_id);
    return own.length === 2 && own.sort((a, b) => a.step.localeCompare(b.step));
  });
  return Promise.all(asked.map(async ({ id }) => (await findApproval(store, { id })).request.offer.step));
}

test('with no step it marks the last verdict, at the score that its gate compared', async () => {
  const id = await run('plain');
  expect((await mark(id, { verdict: 'right', step: 'first' })).body).toMatchObject({ step: 'first', score: 0.8 });
  expect(await queue('plain')).toEqual([id]);
  expect(await mark(id, { verdict: 'wrong' })).toMatchObject({ status: 200, body: { step: 'second', score: 0.4 } });
  expect(await queue('plain')).toEqual([]);
  expect(await tally('plain')).toMatchObject({ right_runs: 0, wrong_runs: 1 });
});

test("a fan-out's branches share one record, and its joined score has another", async () => {
  const id = await run('fan');
  expect((await mark(id, { verdict: 'wrong' })).body).toMatchObject({ step: 'each', score: 0.8 });
  for (const step of ['each/0', 'each/1']) await mark(id, { verdict: 'right', step });
  expect(await records('fan')).toEqual([
    ['fan_out', 'each', -0.8],
    ['step', 'each', 0.8, 0.9],
  ]);
});

test("a repeat's rounds are verdicts of one step", async () => {
  const id = await run('rounds');
  await mark(id, { verdict: 'right', step: 'look' });
  await mark(id, { verdict: 'wrong', step: 'look', round: 0 });
  expect(await records('rounds')).toEqual([['step', 'look', -0.8, 0.9]]);
});

test("an approval offers its own item's verdict, never a sibling's, and it can be marked while the run waits", async () => {
  const receipt = await send('items');
  expect(await offersOf(receipt)).toEqual(['all/0/look', 'all/1/look']);
  expect(await offersOf(await send('skipping'))).toEqual(['all/0/look', 'first']);
  expect((await mark(receipt.run_id, { verdict: 'right', step: 'look' })).body.error).toContain(
    'all/0/look, all/1/look',
  );
  for (const step of ['all/0/look', 'all/1/look']) await mark(receipt.run_id, { verdict: 'right', step });
  expect(await records('items')).toEqual([['step', 'look', 0.8, 0.9]]);
});

test('a run offers the verdict that ended it, and each that passed a min_precision gate', async () => {
  const offered = async (id) => (await findRun(store, { id })).verdict.offers.map(({ step }) => step);
  expect(await offered(await run('weak'))).toEqual(['all/0/look']);
  let id = await run('gated');
  for (let runs = 0; runs < 20 && (await tocsin.ended(id)).status === 'escalated'; runs++) {
    for (const step of await offered(id)) await mark(id, { verdict: 'right', step });
    id = await run('gated');
  }
  expect([(await tocsin.ended(id)).status, await offered(id)]).toEqual(['completed', ['look', 'check']]);
  await mark(id, { verdict: 'right', step: 'check' });
  expect(await queue('gated')).toEqual([id]);
});

test('a verdict that is marked while its run is in progress does not come back in the queue', async () => {
  const { run_id } = await send('held');
  await until('the last step', () => release);
  expect((await mark(run_id, { verdict: 'right' })).status).toBe(200);
  release({ summary: 'Done.' });
  expect((await tocsin.ended(run_id)).status).toBe('completed');
  expect(await queue('held')).toEqual([]);
});

test('marks that arrive together count once, and the run follows its verdict', async () => {
  const id = await run('people');
  const [right, wrong] = [{ verdict: 'right' }, { verdict: 'wrong', cause: ' DNS\0 ' }];
  await Promise.all([mark(id, right), mark(id, wrong, BO), mark(id, right), mark(id, wrong, BO)]);
  expect([await records('people'), await tally('people')]).toMatchObject([
    [['step', 'look', -0.9]],
    { right_runs: 0, wrong_runs: 1 },
  ]);
  const causes = async (body) => (await mark(id, body, BO)).body.marks.flatMap(({ cause }) => cause ?? []);
  expect(await causes({ verdict: 'wrong', cause: ' ' })).toEqual(['DNS\0']);
  expect(await causes({ verdict: 'wrong', cause: `It was ${BO}` })).toEqual(['It was [redacted]']);
  expect(await causes({ verdict: 'wrong', cause: null })).toEqual([]);
  await mark(id, right, BO);
  expect([await records('people'), await tally('people')]).toMatchObject([
    [['step', 'look', 0.9]],
    { right_runs: 1, wrong_runs: 0 },
  ]);
});

test('a mark goes to the prompt that its run had, and a new threshold or layout keeps the record', async () => {
  const runWith = async (keys, vars = {}) => {
    tocsin.site.writePipeline('edited', {
      trigger: { match: { p: 'edited' } },
      vars,
      steps: [ask('look', '0.9', keys)],
    });
    expect((await tocsin.post('/api/reload')).status).toBe(200);
    return run('edited');
  };
  const asking = { prompt_template: '{{ question }}' };
  const runs = [
    await runWith({}),
    await runWith({ confidence_threshold: 0.95, prompt_template: 'Why?\n', on_error: 'retry' }, { unread: 1 }),
    await runWith({ prompt_template: 'Why, really?' }),
    await runWith({ executor_config: { agent: '0.9', model: 'other' } }),
    await runWith(asking, { question: 'Why?' }),
    await runWith(asking, { question: 'How?' }),
  ];
  for (const id of runs) await mark(id, { verdict: 'right' });
  expect((await records('edited')).map((record) => record.length - 2)).toEqual([1, 1, 1, 1, 2]);
});

test('what cannot be marked is refused with the reason, and nothing is stored', async () => {
  const [id, bare] = [await run('plain'), await run('none')];
  const refusals = [
    [id, { verdict: 'partial' }, 400, /verdict/],
    [id, { verdict: 'right', step: 'third' }, 400, /"third" has no score in this run; these have one: first, second/],
    [id, { verdict: 'right', step: 'first', round: 1 }, 400, /no score in round 1/],
    [id, { verdict: 'wrong', cause: 'x'.repeat(2001) }, 400, /the limit is 2000/],
    [bare, { verdict: 'right' }, 409, /nothing to mark/],
    ['gone', { verdict: 'right' }, 404, /no run gone/],
  ];
  for (const [runId, body, status, error] of refusals) {
    expect(await mark(runId, body)).toMatchObject({ status, body: { error: expect.stringMatching(error) } });
  }
  expect((await mark(id, { verdict: 'right' }, SENDER_TOKEN)).status).toBe(401);
  expect([await tocsin.get(`/api/runs/${id}/marks`), await queue('none')]).toEqual([{ items: [] }, []]);
});

test('marks outlive their run', async () => {
  const id = await run('kept', 'Kept');
  const { body } = await mark(id, { verdict: 'wrong', cause: 'DNS' });
  await send('kept', 'Kept', resolved);
  const isGone = async () => (await tocsin.request('GET', `/api/runs/${id}`, { token: BO })).status === 404;
  await tocsin.eventually('retention', isGone, 2000);
  expect(await tocsin.get(`/api/runs/${id}/marks`)).toEqual({ items: [body] });
  expect([await records('kept'), await tally('kept')]).toMatchObject([[['step', 'look', -0.9]], { wrong_runs: 1 }]);
});
