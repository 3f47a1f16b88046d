import { expect, jest, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { signIn } from '../support/console.js';
import { startGateway } from '../support/gateway.js';
import { startTarget } from '../support/target.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();
jest.setTimeout(90_000);

const SEEN = '{% for each in related %}{{ each.title }}: {{ each.finding or "nothing yet" }}; {% endfor %}';
const FINDING = 'Its pool is stuck {{ 7 * 7 }} <b>';
const ask = (name, prompt_template) => ({
  name,
  executor: 'gateway',
  executor_config: { agent: name },
  side_effect: false,
  prompt_template,
});
const on = (alertname, steps, more) => ({
  name: alertname.toLowerCase(),
  trigger: { match: { alertname } },
  steps,
  ...more,
});
const sign = { name: 'sign', executor: 'human', prompt_template: 'Restart?' };

test('each step reads `related` as it is by then, and an approval, a restart and a replay keep to what was read', async () => {
  const answer = (call) => (call.agent === 'slow' ? call.hold() : { confidence: 0.9, summary: FINDING });
  const [gateway, target] = [await use(startGateway({ answer })), await use(startTarget())];
  const restart = {
    name: 'restart',
    executor: 'http',
    executor_config: { method: 'POST', url: target.url, json: { seen: SEEN } },
  };
  const complete = { channel: 'log', template: `At the end: ${SEEN}` };
  const pager = await use(startTarget());
  const asked = { channel: 'webhook', config: { url: pager.url, json: { seen: SEEN } } };
  const cart = on('Cart', [ask('slow', `First: ${SEEN}`), ask('judge', `Then: ${SEEN}`), sign, restart], {
    notifications: { complete, approval: asked },
  });
  const tocsin = await use(
    startTocsin({
      config: { correlate: { by: ['cluster'] }, executors: { gateway: { url: gateway.url } } },
      pipelines: {
        cart,
        payments: on('Payments', [ask('look', 'Why?'), sign]),
        own: on('Own', [ask('look', '{{ related }}')], { vars: { related: 'mine' } }),
      },
    }),
  );
  const send = async (alertname) => (await tocsin.send(group(alertname, [firing({ alertname, cluster: 'eu' })])))[0];

  const victim = await send('Cart');
  const slow = await until('the first step', () => gateway.callsTo('slow')[0]);
  await send('Payments');
  await until(
    'the cause to wait for its approval',
    async () => (await tocsin.all('runs', 'status=waiting')).length === 1,
  );
  slow.release();
  const approval = (await tocsin.pendingApprovals(2)).find(({ run_id }) => run_id === victim.run_id);
  expect((await tocsin.ended((await send('Own')).run_id)).steps[0].prompt).toBe('mine');

  await tocsin.kill('SIGTERM');
  await tocsin.start();
  await tocsin.post(`/api/approvals/${approval.id}`, { decision: 'approve' });
  const { status, steps } = await tocsin.ended(victim.run_id);
  const seen = `Payments: ${FINDING}; `;
  expect([status, steps[0].prompt, steps[1].prompt]).toEqual(['completed', 'First: ', `Then: ${seen}`]);
  expect(target.requests.map(({ body }) => JSON.parse(body))).toEqual([{ seen }]);
  expect(JSON.parse((await until('the page', () => pager.requests[0])).body).seen).toContain(seen);

  const { outage, related, messages } = await tocsin.get(`/api/incidents/${victim.id}`);
  expect(outage).toEqual({ id: victim.id, labels: { cluster: 'eu' }, incidents: 3, open_incidents: 3 });
  expect(related[0]).toMatchObject({
    title: 'Payments',
    confidence: 0.9,
    run_status: 'waiting',
    alerts: [{ status: 'firing' }],
  });
  expect(messages.map(({ text }) => text)).toContainEqual(expect.stringContaining(`At the end: ${seen}Own: `));
  const read = await signIn(tocsin.url);
  for (const page of [`/incidents/${victim.id}`, `/approvals/${approval.id}`]) {
    expect(await read(page)).toMatch(/Related incidents[^]*One outage of 3, 3 open[^]*Payments[^]*Own/);
  }

  const { site } = tocsin;
  const command = (...args) => runCommand([...args, '--config', site.configFile], { cwd: site.dir });
  const replayed = await command('replay', site.write('cart.yaml', JSON.stringify(cart)), '--json');
  expect(JSON.parse(replayed.stdout)).toMatchObject({ total: 1, same: 1 });

  const draft = site.write('draft.yaml', JSON.stringify(on('Cart', [ask('judge', SEEN)])));
  const alert = site.write('alert.json', JSON.stringify({ labels: { alertname: 'Cart' } }));
  const run = (text) =>
    command('run', draft, '--alert', alert, '--related', site.write('related.json', text), '--json');
  expect(JSON.parse((await run(JSON.stringify(related))).stdout).steps[0].prompt).toContain(seen);
  expect(await run('- { findng: x }')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('did you mean "finding"'),
  });
});
