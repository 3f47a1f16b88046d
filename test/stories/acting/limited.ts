import { describe, expect, test } from '@jest/globals';
import { startTocsin } from '../../support/tocsin.js';
import { until } from '../../support/until.js';
import { sites } from '../../support/site.js';
import { firing, group } from '../../support/alerts.js';
import { ask, closing, ONCALL, request, restart, startRig } from './rig.js';

const many = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
function tally(runs) {
  const counts = {};
  for (const { status } of runs) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

describe('unapproved side effects', () => {
  test('reach one target once, whatever the incident or pipeline, and only the first refusal calls people', async () => {
    const withIds = restart();
    withIds.executor_config.json = { run: '{{ pipeline_run_id }}', incident: '{{ incident_id }}' };
    const { tocsin, slack, pager, report, approvalsOf, approve, actions } = await startRig({
      Crash: [withIds],
      Other: [withIds],
      Asked: [ask(), withIds],
    });
    const receipts = await many(3, (pod) =>
      report('Crash', { fires: [{ service: 'db', pod: `${pod}` }], key: `${pod}` }),
    );
    expect(tally(await Promise.all(receipts.map(({ run_id }) => tocsin.ended(run_id))))).toEqual({
      completed: 1,
      escalated: 2,
    });
    const refusals = await until('both refusals in Slack', () => {
      const posts = slack.findAll(/Escalated: Crash/).filter(({ thread_ts }) => thread_ts);
      return posts.length === 2 && posts;
    });
    expect(refusals.map(({ notified }) => notified).sort()).toEqual([[], [ONCALL]]);
    expect(pager.requests).toHaveLength(1);

    await tocsin.kill();
    await tocsin.start();
    const other = await tocsin.ended((await report('Other', { fires: ['db'] })).run_id);
    expect(other.ended_by.reason).toContain('another run acted on its target within cooldown_seconds (600)');
    const asked = await report('Asked', { fires: ['db'] });
    const [approval] = await approvalsOf(asked.run_id);
    expect(Date.parse(approval.previews[0].last_acted_at)).toBeLessThanOrEqual(Date.parse(approval.created_at));
    await approve(approval);
    await tocsin.ended(asked.run_id);
    expect(actions()).toEqual(['POST /restart/db', 'POST /restart/db']);
  });

  test('stop at max_per_hour, counted over all replicas', async () => {
    const { tocsin, env, actions } = await startRig({ Down: [restart()] }, { slack: {} });
    const replicas = [tocsin, ...(sites.newDatabase ? [closing(await startTocsin({ site: tocsin.site, env }))] : [])];
    const receipts = await many(50, (n) =>
      replicas[n % replicas.length].send(group(`${n}`, [firing({ alertname: 'Down', service: `s${n}` })])),
    );
    expect(tally(await Promise.all(receipts.map(([{ run_id }]) => tocsin.ended(run_id))))).toEqual({
      completed: 10,
      escalated: 40,
    });
    expect(actions()).toHaveLength(10);
  });

  test('share a cooldown through target, lose their limits with 0, and are not repeated by equal items', async () => {
    const pods = [1, 2, 3].map((pod) => ({ service: 'web', pod: `web-${pod}` }));
    const { tocsin, report, actions } = await startRig(
      {
        Scale: [request('POST', 'scale', '/scale/{{ labels.service }}', { target: '{{ labels.service }}' })],
        Restart: [restart('labels.service', { target: '{{ labels.service }}' })],
        Free: [request('POST', 'note', '/note', { cooldown_seconds: 0, max_per_hour: 0 })],
        Pods: [{ fan_out: { name: 'pods', over: 'alerts', as: 'alert', steps: [restart('alert.labels.service')] } }],
      },
      { slack: {}, incidents: { rerun_after_seconds: 0.1 } },
    );
    const statusOf = async (...body) => (await tocsin.ended((await report(...body)).run_id)).status;
    expect(await statusOf('Scale', { fires: ['db'] })).toBe('completed');
    expect(await statusOf('Restart', { fires: ['db'] })).toBe('escalated');
    expect(await statusOf('Pods', { fires: pods })).toBe('completed');
    expect(actions()).toEqual(['POST /scale/db', 'POST /restart/web']);
    await report('Scale', { fires: ['db', 'cart'] });
    await until('the second service of the incident', () => actions().includes('POST /scale/cart'));
    const statuses = await many(12, (n) => statusOf('Free', { fires: [`s${n}`], key: `${n}` }));
    expect(new Set(statuses)).toEqual(new Set(['completed']));
  });
});
