import { resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { answer, startProvider, useTool } from '../support/provider.js';
import { startSlack } from '../support/slack.js';
import { startTocsin } from '../support/tocsin.js';
import { use } from '../support/use.js';

test('an agent that meets a 500, a long log, a small window and its last turn still reports, and says what it missed', async () => {
  const faults = [null, { status: 500 }];
  const script = ({ body, tools, results }) => {
    if (JSON.stringify(body).length > 12_000) return { status: 400, message: 'Too much.' };
    if (tools.length === 0) return answer(0.5, 'Probably the cart.');
    return faults.shift() ?? useTool('ops__logs', { text: `GET /cart/${results.length} 503\n`, times: 5000 });
  };
  const [provider, slack] = await Promise.all([use(startProvider(script)), use(startSlack())]);
  const step = { name: 'look', executor: 'agent', executor_config: { agent: 'look' }, prompt_template: 'Why?' };
  const tocsin = await use(
    startTocsin({
      pipelines: {
        triage: { trigger: {}, steps: [{ ...step, confidence_threshold: 0.6 }] },
        asks: {
          steps: [
            { ...step, confidence_threshold: 0.4 },
            { name: 'sign', executor: 'human', prompt_template: 'Restart?' },
          ],
        },
      },
      config: {
        slack: slack.config,
        providers: { main: { type: 'openai_compatible', base_url: provider.url } },
        mcp_servers: {
          ops: { command: process.execPath, args: [resolve('test/executors/agent/ops-server.mjs'), 'ops.log'] },
        },
        agents: { look: { model: 'main/local', tools: ['ops/logs'], max_turns: 3 } },
      },
    }),
  );
  const [{ run_id }] = await tocsin.send(group('g', [firing({ alertname: 'Down' })]));

  expect((await tocsin.ended(run_id)).steps).toMatchObject([
    {
      attempts: 1,
      output: { summary: 'Probably the cart.' },
      tool_calls: [{ name: 'ops/logs' }, { name: 'ops/logs' }],
      cut_short: [
        expect.stringContaining('last turn'),
        expect.stringMatching(/2 tool results had to be shortened.*Too much/),
        expect.stringContaining('the middle of 2 long results'),
      ],
    },
  ]);
  expect(faults).toEqual([]);
  await slack.waitFor('Cut short: the agent reached its last turn');

  await tocsin.post('/api/runs', { pipeline: 'asks' });
  const [{ id }] = await tocsin.pendingApprovals(1);
  expect((await slack.waitFor('Cut short: look: the agent reached its last turn')).body).toContain('Approval needed');
  expect((await tocsin.get(`/api/approvals/${id}`)).cut_short[0]).toMatch(/^look: .*last turn/);
}, 60_000);
