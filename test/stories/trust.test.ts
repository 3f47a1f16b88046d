import { expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { startGateway } from '../support/gateway.js';
import { startSlack } from '../support/slack.js';
import { startTarget } from '../support/target.js';
import { startTocsin } from '../support/tocsin.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

const ANSWER = { confidence: 0.6, summary: 'A bad deploy.' };
const diagnose = {
  name: 'diagnose',
  executor: 'gateway',
  executor_config: { agent: 'sre' },
  prompt_template: 'Why?',
  min_precision: 0.5,
};

async function start(steps) {
  const slack = await use(startSlack());
  const gateway = await use(startGateway({ answer: () => ANSWER }));
  const config = { slack: slack.socketConfig, executors: { gateway: { url: gateway.url } } };
  const tocsin = await use(startTocsin({ config, pipelines: { down: { trigger: {}, steps } } }));
  let sent = 0;
  const send = async () => (await tocsin.send(group(`g${++sent}`, [firing({ alertname: `Down${sent}` })])))[0].run_id;
  const run = async () => tocsin.ended(await send());
  const mark = async ({ id }, verdict) =>
    expect((await tocsin.post(`/api/runs/${id}/marks`, { verdict })).status).toBe(200);
  const earn = async () => {
    const runs = [];
    for (const missing of [5, 4, 3, 2, 1]) {
      runs.unshift(await run());
      expect(runs[0].ended_by).toMatchObject({
        action: 'escalate',
        reason: expect.stringContaining(`${missing} more mark`),
      });
      await mark(runs[0], 'right');
    }
    return runs;
  };
  return { slack, gateway, tocsin, send, run, mark, earn };
}

test('a gate earns its pass and loses it, and a run that has passed it goes on after a restart', async () => {
  const target = await use(startTarget());
  const restart = { name: 'restart', executor: 'http', executor_config: { method: 'POST', url: target.url } };
  const signOff = { name: 'sign-off', executor: 'human', prompt_template: 'Restart it?' };
  const { slack, tocsin, send, run, mark, earn } = await start([diagnose, signOff, restart]);
  const [latest] = await earn();
  const waiting = await send();
  expect((await slack.waitFor('Approval needed')).body).toContain('answers like this were right 5 of 5 times');

  await mark(latest, 'wrong');
  await tocsin.kill();
  await tocsin.start();
  expect((await run()).ended_by.reason).toContain('were right 4 of 5 times; 3 more marks are missing');
  expect(target.requests).toEqual([]);

  const [approval] = (await tocsin.get('/api/approvals')).items;
  await tocsin.post(`/api/approvals/${approval.id}`, { decision: 'approve' });
  const { status, steps } = await tocsin.ended(waiting);
  expect([status, target.requests.length]).toEqual(['completed', 1]);
  expect(steps[0].track_record).toEqual({ min_precision: 0.5, threshold: 0.6, marks: 5, right: 5, missing: 0 });
});

test("a group earns by its own marks, and another model does not inherit the last one's", async () => {
  const { gateway, run, earn } = await start([{ fan_out: { ...diagnose, over: ['api', 'db'] } }]);
  await earn();
  expect((await run()).status).toBe('completed');
  gateway.answer = (call) => ((call.model = 'another'), ANSWER);
  expect((await run()).ended_by.reason).toContain('5 more marks are missing');
});
