import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, jest, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { signIn } from '../support/console.js';
import { answer, startProvider } from '../support/provider.js';
import { scratch } from '../support/scratch.js';
import { sites } from '../support/site.js';
import { startSlack } from '../support/slack.js';
import { startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();
jest.setTimeout(60_000);

const [ANA, EVE] = ['U0ANA', 'U0EVE'];
const OPS_SERVER = resolve('test/executors/agent/ops-server.mjs');
const diagnose = {
  name: 'diagnose',
  executor: 'agent',
  executor_config: { agent: 'triage' },
  prompt_template: 'Look.',
};
const questionIn = ({ prompt }) => /The question, from \S+:\n(.*)/.exec(prompt)?.[1];

/** `reply` scripts the questions. Runs are answered at once. */
async function start(reply, { clicks = 'socket', config = {} } = {}) {
  const slack = await use(startSlack());
  const provider = await use(startProvider((request) => (questionIn(request) ? reply(request) : answer())));
  provider.config.providers.main.max_concurrency = 1;
  const settings = { slack: slack[`${clicks}Config`], approvals: { approvers: [ANA] }, chat: { agent: 'triage' } };
  const tocsin = await use(
    startTocsin({
      config: { ...provider.config, ...settings, ...config },
      pipelines: { down: { trigger: {}, steps: [diagnose] } },
    }),
  );
  if (clicks === 'http') slack.eventsUrl = `${tocsin.url}/slack/events`;
  const open = async (service) => {
    const [receipt] = await tocsin.send(group(service, [firing({ alertname: 'Down', service })]));
    await until('the run', async () => (await tocsin.get(`/api/runs/${receipt.run_id}`)).status === 'completed');
    return { ...receipt, card: await until('the card', () => slack.cards.find(({ body }) => body.includes(service))) };
  };
  const asked = () => provider.requests.filter(questionIn);
  return { slack, provider, tocsin, open, asked, ...(await open('payments')) };
}

test.each(['socket', 'http'])('a question in the thread gets one answer there, by %s', async (clicks) => {
  const text = '**The deploy** did it, <!channel> <@U0BOSS> @here. The key is stand-in-key.';
  const { slack, card, asked } = await start(() => ({ text: asked().length > 1 ? 'Yes.' : text }), { clicks });

  const event = await slack.mention(card, ANA, 'why is a &lt; b, see <https://wiki.example/x>? stand-in-key');
  await Promise.all([slack.sendEvent(event), slack.sendEvent(event)]);
  await slack.sendEvent({ ...event, ts: '1.1', edited: { user: ANA, ts: '1.2' } });
  await slack.mention(card, ANA, 'from a bot', { bot_id: 'B0OTHER' });
  await slack.mention(card, 'U0TOCSIN', 'from itself');
  const reply = await slack.waitFor('*Answer*');
  expect(reply.thread_ts).toBe(card.ts);
  expect(reply.body).toContain('*The deploy* did it, &lt;!channel&gt; &lt;@U0BOSS&gt;');
  expect(reply.notified).toEqual([]);
  expect(reply.body).toContain('The agent used no tool.');
  expect(asked()[0].prompt).toMatch(/"service":"payments"[^]*The last deploy broke it\./);
  expect(asked()[0].prompt + reply.body).not.toContain('stand-in-key');

  await slack.sendEvent(event);
  await slack.mention(card, ANA, 'sure?');
  await slack.waitFor('Yes.');
  expect(asked().map(questionIn)).toEqual([
    expect.stringContaining('why is a < b, see https://wiki.example/x?'),
    'sure?',
  ]);
  expect(asked()[1].prompt).toMatch(/U0ANA asked: why is.*\nYou answered: \*\*The deploy/);
  expect(slack.findAll('*Answer*')).toHaveLength(2);
  expect(slack.violations).toEqual([]);
});

test('a question outlives kill -9, on PostgreSQL in another replica, and takes no slot from a run', async () => {
  let isHanging = true;
  const { slack, tocsin, card, open, asked } = await start(() => (isHanging ? 'hang' : { text: 'The disk.' }));
  const event = await slack.mention(card, ANA, 'what broke?');
  await until('the model to be asked', () => asked().length === 1);
  await open('checkout');

  if (sites.newDatabase) {
    await use(startTocsin({ site: tocsin.site }));
    await until('its socket', () => slack.connected === 2);
    await Promise.all([slack.sendEvent(event), slack.sendEvent(event)]);
  }
  isHanging = false;
  await tocsin.kill();
  if (!sites.newDatabase) await tocsin.start();
  await slack.waitFor('The disk.');
  await slack.sendEvent(event);
  await slack.mention(card, ANA, 'and then?');
  await slack.waitFor('and then?');
  expect(slack.findAll('what broke?')).toHaveLength(1);
  expect(asked().map(questionIn)).toEqual(['what broke?', 'what broke?', 'and then?']);
});

test('a question that is under way in three crashes is given up', async () => {
  const { slack, tocsin, card, asked } = await start(() => 'hang');
  await slack.mention(card, ANA, 'what broke?');
  for (const count of [1, 2, 3]) {
    await until('the model to be asked', () => asked().length === count);
    await tocsin.kill();
    await tocsin.start();
  }
  expect((await slack.waitFor('No answer')).body).toContain('interrupted 3 times');
  expect(asked()).toHaveLength(3);
});

test('past 50 waiting questions, the next is refused', async () => {
  const { tocsin, id, open } = await start(() => 'hang');
  const ids = [id, (await open('checkout')).id];
  const ask = (number) => tocsin.post(`/api/incidents/${ids[number % 2]}/questions`, { text: 'why?' });
  for (let number = 0; number < 50; number++) expect((await ask(number)).status).toBe(202);
  expect(await ask(50)).toMatchObject({ status: 409, body: { error: expect.stringContaining('50 questions wait') } });
});

test('in a channel that another organisation has shared with us, our people may ask and theirs may not', async () => {
  const { slack, card } = await start(() => ({ status: 401, message: 'revoked key' }));
  slack.hostTeam = 'T0OTHER';
  await slack.mention(card, ANA, 'theirs', { team: 'T0OTHER' });
  await slack.mention(card, ANA, 'ours');
  expect((await slack.waitFor('“ours”')).body).toMatch(/“ours”.*revoked key/);
  expect(slack.findAll('not a member of this workspace')).toHaveLength(1);
});

test('whoever gets no answer is told why, once', async () => {
  const { slack, card, asked } = await start(() => ({ status: 401, message: 'revoked key' }));
  await slack.sendEvent(await slack.mention(card, EVE, 'restart it'));
  await slack.mention(card, ANA, 'outsider', { user_team: 'T0OTHER' });
  await slack.mention(card, ANA, '');
  await slack.mention(card, ANA, 'x'.repeat(2001));
  await slack.mention(card, ANA, 'down');
  await slack.mention(card, ANA, 'anyone?', { thread_ts: undefined });
  await slack.waitFor('revoked key');
  await until('the pointer', () => slack.ephemerals.length > 0);
  const said = slack.repliesTo(card).flatMap(({ text }) => text.match(/No answer.*/g) ?? []);
  expect(said).toEqual(
    [
      'you are not an approver; that takes U0ANA',
      'you are not a member of this workspace',
      'the question is empty',
      'the limit is 2000',
      'revoked key',
    ].map((words) => expect.stringContaining(words)),
  );
  expect(asked().map(questionIn)).toEqual(['down']);
  expect(slack.ephemerals).toMatchObject([{ user: ANA, text: expect.stringContaining("in an incident's thread") }]);
});

test.each([
  ['name one as chat.agent', {}],
  ['no answer after 1 s (chat.timeout_seconds)', { agent: 'triage', timeout_seconds: 1 }],
])('the thread names the setting: %s', async (words, chat) => {
  const { slack, card } = await start(() => 'hang', { config: { chat } });
  await slack.mention(card, ANA, 'why?');
  expect((await slack.waitFor('No answer')).body).toContain(words);
});

test('the agent gets only tools that are known to read, and stops at its budget, which counts for the day', async () => {
  const files = scratch({ 'ops.log': '' });
  await use({ close: files.remove });
  const tools = ['ops/logs', 'ops/exec', 'ops/delete'];
  const config = {
    mcp_servers: { ops: { command: process.execPath, args: [OPS_SERVER, `${files.dir}/ops.log`] } },
    agents: { triage: { model: 'main/free' }, helper: { model: 'main/dear', tools, write_tools: ['ops/restart'] } },
    chat: { agent: 'helper', budget: { max_cost: 0.2 } },
    prices: { 'main/dear': { input: 1000, output: 0 } },
    budget: { daily_cost: 0.25 },
  };
  const greedy = { tools: ['logs', 'exec', 'delete', 'restart'].map((name) => ({ name: `ops__${name}`, input: {} })) };
  const reply = ({ tools }) => (tools.length > 0 ? greedy : { text: 'Only the logs.' });
  const { slack, tocsin, id, card, asked } = await start(reply, { config });

  expect((await tocsin.post(`/api/incidents/${id}/questions`, { text: 'Restart it <b>now</b>' })).status).toBe(202);
  const { answer: given } = await until('the answer', async () =>
    (await tocsin.get(`/api/incidents/${id}`)).remarks.find((remark) => remark.answer),
  );
  expect(asked().map((request) => request.tools)).toEqual([['ops__logs'], ['ops__logs'], []]);
  expect(asked()[2].prompt).not.toContain('as the JSON object');
  expect(readFileSync(`${files.dir}/ops.log`, 'utf8')).not.toMatch(/exec|delete|restart/);
  expect(given).toMatchObject({ text: 'Only the logs.', cost: { total: 0.3 } });
  const page = await (await signIn(tocsin.url))(`/incidents/${id}`);
  for (const words of ['Restart it &lt;b&gt;now', 'Only the logs.', 'used ops/logs', 'passed chat.budget']) {
    expect(page).toContain(words);
  }

  await slack.mention(card, ANA, 'more?');
  expect((await slack.waitFor('No answer')).body).toContain('the daily budget of $0.25 is spent');
  expect(asked()).toHaveLength(3);
  expect(slack.find('Only the logs.')).toBeUndefined();
});

test('a huge incident and a long conversation make a prompt of bounded size, until the questions are too many', async () => {
  const { tocsin, asked } = await start(() => ({ text: 'word '.repeat(5000) }));
  const annotations = { description: 'long '.repeat(1000) };
  const alerts = Array.from({ length: 500 }, (_, pod) => ({
    ...firing({ alertname: 'Big', pod: `${pod}` }),
    annotations,
  }));
  const [{ id }] = await tocsin.send(group('big', alerts));
  const ask = (text) => tocsin.post(`/api/incidents/${id}/questions`, { text });
  for (let number = 1; number <= 30; number++) await ask(`${number}: ${'why '.repeat(400)}`);
  expect(await ask('one more')).toMatchObject({
    status: 409,
    body: { error: expect.stringContaining('30 questions') },
  });
  await until('the last question', () => asked().length === 30);
  const { prompt } = asked().at(-1);
  expect(prompt.length).toBeLessThan(40_000);
  expect(prompt).toMatch(/"count":500[^]*asked: 29: why/);
});
