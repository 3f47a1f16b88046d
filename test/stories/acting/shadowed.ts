import { appendFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { ask, ONCALL, request, restart, startRig } from './rig.js';

describe('after a switch to shadow mode', () => {
  const switchPipeline = async ({ site, post }) => {
    appendFileSync(`${site.dir}/pipelines/Down.yaml`, 'mode: shadow\n');
    await post('/api/reload');
  };
  const switchConfig = async (tocsin) => {
    await tocsin.kill();
    appendFileSync(tocsin.site.configFile, 'mode: shadow\n');
    await tocsin.start();
  };

  test.each([
    ['its pipeline', switchPipeline],
    ['the config', switchConfig],
  ])('in %s, an open approval sends nothing, and people hear why', async (_, switchOver) => {
    const { tocsin, slack, report, approvalsOf, approve, actions } = await startRig({ Down: [ask(), restart()] });
    const { run_id } = await report('Down', { fires: ['db'] });
    const [approval] = await approvalsOf(run_id);
    await switchOver(tocsin);
    await approve(approval);
    expect([(await tocsin.ended(run_id)).status, actions()]).toEqual(['escalated', []]);
    expect((await slack.waitFor(/Escalated: Down[^]*shadow mode/)).notified).toEqual([ONCALL]);
  });

  test.each([
    ['next side effect', {}],
    ['undo', { undoes: 'drain' }],
  ])('a run that has acted does not send its %s, and says what it did', async (_, keys) => {
    const { tocsin, report, actions, hold } = await startRig({
      Down: [request('POST', 'drain', '/drain'), request('POST', 'refill', '/refill', keys)],
    });
    const drain = hold('/drain');
    const { run_id } = await report('Down', { fires: ['db'] });
    await drain.reached();
    await switchPipeline(tocsin);
    drain.release();
    const { ended_by } = await tocsin.ended(run_id);
    expect(actions()).toEqual(['POST /drain']);
    expect(ended_by.reason).toMatch(/shadow mode.*Already sent: "drain"/);
  });
});
