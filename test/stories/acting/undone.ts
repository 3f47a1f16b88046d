import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { until } from '../../support/until.js';
import { ask, ONCALL, perService, request, restart, startRig } from './rig.js';

const post = (name, keys = {}) => request('POST', name, `/${name}/{{ labels.service }}`, keys);

describe('after a resolve, a run that has acted', () => {
  test("verifies, rolls back and pages, as in the docs' recipe", async () => {
    const [, recipe] = /```yaml\n(.*?)```/s.exec(readFileSync('docs/acting.md', 'utf8'));
    const { steps } = parse(
      recipe.replaceAll('STATUS_URL', 'OPS_URL').replace('delay_seconds: 10', 'delay_seconds: 0'),
    );
    const { tocsin, slack, pager, report, approvalsOf, approve, actions, hold } = await startRig({ Down: steps });
    const probe = hold('/db');
    const { run_id } = await report('Down', { fires: ['db'] });
    const [approval] = await approvalsOf(run_id);
    expect(approval.previews.map(({ step }) => step)).toEqual(['switch', 'switch-back']);
    await approve(approval);
    await probe.reached();
    await report('Down', { ended: ['db'] });
    await tocsin.kill();
    probe.release({ status: 503 });
    await tocsin.start();

    expect((await tocsin.ended(run_id)).ended_by.action).toBe('escalate');
    expect(actions()).toEqual(['POST /db/standby', 'POST /db/primary']);
    expect((await slack.waitFor(/Escalated: Down[^]*switched back/)).notified).toEqual([ONCALL]);
    await until('the page', () => pager.requests.length === 1);
    const card = await slack.waitFor(/Resolved.*: Down[^]*Someone needs to look/);
    expect(card.body).not.toContain('green');
  });

  test('escalates at the next side effect, and lists what was and was not done', async () => {
    const { tocsin, pager, report, actions, hold } = await startRig({
      Down: [post('drain'), post('reboot'), post('uncordon')],
    });
    const drain = hold('/drain/db');
    const { run_id } = await report('Down', { fires: ['db'] });
    await drain.reached();
    await report('Down', { ended: ['db'] });
    drain.release();
    expect((await tocsin.ended(run_id)).status).toBe('escalated');
    const [page] = await until('the page', () => pager.requests.length > 0 && pager.requests);
    expect(JSON.parse(page.body).reason).toMatch(
      /"reboot" was not sent. Already sent: "drain". Not reached: "uncordon"$/,
    );
    expect(actions()).toEqual(['POST /drain/db']);
  });

  test('still asks for an undo, which is skipped where there is nothing to undo', async () => {
    const { tocsin, report, approvalsOf, approve, actions } = await startRig({
      Asked: [post('drain'), ask(), post('uncordon', { undoes: 'drain' })],
      Skipped: [post('cordon', { when: 'false' }), post('uncordon', { undoes: 'cordon' })],
    });
    const { run_id } = await report('Asked', { fires: ['db'] });
    const [approval] = await approvalsOf(run_id);
    await report('Asked', { ended: ['db'] });
    expect((await approve(approval)).status).toBe(200);
    expect((await tocsin.ended(run_id)).status).toBe('completed');
    const skipped = await tocsin.ended((await report('Skipped', { fires: ['cart'] })).run_id);
    expect(skipped.step_statuses.uncordon).toBe('skipped');
    expect(actions()).toEqual(['POST /drain/db', 'POST /uncordon/db']);
  });

  test('wakes nobody for another service that needed nothing', async () => {
    const { tocsin, report, approvalsOf, approve, actions } = await startRig({
      Down: [perService([ask(), restart('service')])],
    });
    const { run_id } = await report('Down', { fires: ['db', 'cart'] });
    const [, forDb] = await approvalsOf(run_id, 2);
    await approve(forDb);
    await until('the restart', () => actions().length === 1);
    await report('Down', { ended: ['db', 'cart'] });
    expect((await tocsin.ended(run_id)).status).toBe('cancelled');
  });
});
