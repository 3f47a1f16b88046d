import { describe, expect, test } from '@jest/globals';
import { startTarget } from '../../support/target.js';
import { ask, closing, perService, request, restart, startRig } from './rig.js';

const purge = request('DELETE', 'purge', '/cache/{{ labels.service }}');

describe('an approval', () => {
  test('shows every side effect that it lets through, and marks what is known only later', async () => {
    const { tocsin, slack, ops, report, approvalsOf, approve, actions } = await startRig({
      Both: [ask(), restart(), purge],
      Skipped: [ask(), restart('labels.service', { when: "labels.service == 'other'" }), purge],
      Later: [
        ask(),
        request('GET', 'find', '/owner'),
        request('POST', 'evict', '/evict/{{ labels.service }}/{{ steps.find.body.node }}', {
          when: 'steps.find.body.node',
        }),
        ask({ name: 'again' }),
        purge,
      ],
    });
    ops.answer = () => ({ body: { node: 'n7' } });

    const both = await report('Both', { fires: ['db'] });
    const [first] = await approvalsOf(both.run_id);
    expect(first.previews.map(({ config }) => `${config.method} ${config.url}`)).toEqual([
      `POST ${ops.url}/restart/db`,
      `DELETE ${ops.url}/cache/db`,
    ]);
    const { body } = await slack.waitFor('Approval needed: Both');
    expect(body).toContain(`1. "restart" (POST ${ops.url}/restart/db)\n2. "purge" (DELETE ${ops.url}/cache/db)`);
    await approve(first);
    expect((await tocsin.ended(both.run_id)).status).toBe('completed');
    expect(actions()).toEqual(['POST /restart/db', 'DELETE /cache/db']);

    const [second] = await approvalsOf((await report('Skipped', { fires: ['db'] })).run_id);
    expect(second.previews).toMatchObject([{ step: 'purge', last_acted_at: expect.stringMatching(/^\d{4}-/) }]);

    const later = await report('Later', { fires: ['db'] });
    const [third] = await approvalsOf(later.run_id);
    expect(third.previews).toMatchObject([
      { step: 'find' },
      {
        config: { url: `${ops.url}/evict/db/KNOWN_LATER` },
        notes: ['Only if steps.find.body.node', 'KNOWN_LATER will come from steps.find.body.node'],
      },
    ]);
    await approve(third);
    expect(await approvalsOf(later.run_id)).toMatchObject([{ step: 'again', previews: [{ step: 'purge' }] }]);
    expect(actions().at(-1)).toBe('POST /evict/db/n7');
  });

  test('survives a rotated token, but not a changed host', async () => {
    const signed = restart();
    signed.executor_config.headers = { authorization: 'Bearer ${OPS_TOKEN}' };
    const { tocsin, ops, env, report, approvalsOf, approve, actions } = await startRig({ Down: [ask(), signed] });
    const [db, cart] = [await report('Down', { fires: ['db'] }), await report('Down', { fires: ['cart'], key: 'b' })];
    const [[forDb], [forCart]] = await Promise.all([approvalsOf(db.run_id), approvalsOf(cart.run_id)]);
    expect(JSON.stringify(forDb)).not.toContain(env.OPS_TOKEN);
    const restartWith = async (variables) => {
      await tocsin.kill();
      Object.assign(env, variables);
      await tocsin.start();
    };

    await restartWith({ OPS_TOKEN: 'second-made-up-token' });
    await approve(forDb);
    expect((await tocsin.ended(db.run_id)).status).toBe('completed');
    expect(ops.requests[0].headers.authorization).toBe('Bearer second-made-up-token');

    const elsewhere = closing(await startTarget());
    await restartWith({ OPS_URL: elsewhere.url });
    await approve(forCart);
    expect((await tocsin.ended(cart.run_id)).ended_by).toMatchObject({
      action: 'escalate',
      reason: 'it now differs from what was approved, so "restart" was not sent',
    });
    expect([actions(), elsewhere.requests]).toEqual([['POST /restart/db'], []]);
  });

  test('that Slack has no room to spell out has no Approve button there', async () => {
    const list = perService([restart('service')]);
    list.fan_out.max_items = 100;
    const { slack, report, approvalsOf } = await startRig({ Down: [ask(), list] });
    const fires = Array.from({ length: 90 }, (_, index) => `service-${index}`);
    const [approval] = await approvalsOf((await report('Down', { fires })).run_id);
    expect(approval.previews).toHaveLength(90);
    const message = await slack.waitFor('Approval needed');
    expect([message.buttons, message.body]).toEqual([['Reject'], expect.stringContaining('only in the console')]);
  });
});
