import { appendFileSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { answer, startProvider, useTool } from '../../support/provider.js';
import { until } from '../../support/until.js';
import { closing, startRig } from './rig.js';

describe('an agent that has made its first write', () => {
  const fix = {
    name: 'fix',
    executor: 'agent',
    executor_config: { agent: 'fixer' },
    prompt_template: 'Mend {{ labels.service }}.',
    side_effect: true,
    on_error: 'continue',
  };

  async function restartsAround(meanwhile) {
    const pods = ['web-0', 'web-1', 'db-0'];
    const provider = closing(
      await startProvider(async ({ results: { length } }) => {
        if (length === 1) await meanwhile(rig, await started);
        return length < pods.length ? useTool('ops__restart', { pod: pods[length] }) : answer();
      }),
    );
    const ops = { command: process.execPath, args: [resolve('test/executors/agent/ops-server.mjs'), 'ops.log'] };
    const agents = { fixer: { model: 'main/scripted', write_tools: ['ops/restart'] } };
    const rig = await startRig({ Down: [fix] }, { ...provider.config, agents, mcp_servers: { ops } });
    const started = rig.report('Down', { fires: ['web'] });
    const run = await rig.tocsin.ended((await started).run_id);
    const log = readFileSync(`${rig.tocsin.site.dir}/config/ops.log`, 'utf8');
    return { ...rig, run, restarts: log.match(/^restart/gm).length };
  }

  const pause = (body) => (rig) => rig.tocsin.post('/api/pause', body);
  const resolveAlert = ({ report }) => report('Down', { ended: ['web'] });
  const pauseDb = pause({ matchers: ['service="db"'] });
  const shadow = ({ tocsin }) => {
    appendFileSync(`${tocsin.site.dir}/pipelines/Down.yaml`, 'mode: shadow\n');
    return tocsin.post('/api/reload');
  };

  test.each([
    ['a pause of its alert', pause({ matchers: ['service="web"'] }), 1, 'pause for maintenance'],
    ['a pause of what it names later', pauseDb, 2, 'paused for maintenance (service="db")'],
    ['that pause and a resolve', (rig) => resolveAlert(rig).then(() => pauseDb(rig)), 2, 'paused for maintenance'],
    ['the emergency stop', pause({}), 1, 'all runs are paused'],
    ['a cancel', ({ tocsin }, { run_id }) => tocsin.post(`/api/runs/${run_id}/cancel`), 1, 'cancelled'],
    ['a switch to shadow mode', shadow, 1, 'shadow mode'],
  ])('stops at %s, and people are called to what it left half done', async (_, meanwhile, sent, cause) => {
    const { run, restarts, pager } = await restartsAround(meanwhile);
    expect([restarts, run.status, run.steps[0].side_effect_outcome]).toEqual([sent, 'escalated', 'unknown']);
    expect(run.ended_by.reason).toContain(cause);
    expect(run.steps[0].tool_calls).toHaveLength(sent);
    await until('the page', () => pager.requests.length === 1);
  });

  test('does not have a card that says nothing ran, when a pause stops it', async () => {
    const { slack } = await restartsAround(pause({ matchers: ['service="web"'] }));
    const card = await slack.waitFor(/Firing: Down[^]*had begun to act/);
    expect(card.body).toContain('keeps new runs from starting');
  });

  test('finishes although its alert resolves', async () => {
    const { run, restarts } = await restartsAround(resolveAlert);
    expect([restarts, run.status]).toEqual([3, 'completed']);
  });
});
