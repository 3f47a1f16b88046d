import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { ONCALL, signOff, startWorld, triage } from './world.js';

const CRITICAL = { severity: 'critical' };
const pagerDuty = parse(readFileSync('examples/notifications/pagerduty.yaml', 'utf8'));
const env = (url) => ({ PAGERDUTY_URL: url, PAGERDUTY_ROUTING_KEY: 'R0UT1NGKEY0123456789ABCDEF012345' });
const hook = (path, more = {}) => ({ channel: 'webhook', config: { url: `\${TARGET_URL}${path}` }, ...more });
const bodiesOf = ({ requests }) => requests.map(({ body }) => JSON.parse(body));
const eventsOf = (target) => bodiesOf(target).map(({ event_action, dedup_key }) => `${event_action} ${dedup_key}`);
const pipelines = { ask: { steps: [signOff()] } };

describe('approval and acknowledged notifications', () => {
  test('PagerDuty rings for the approval of a critical incident only, and stops when it is acknowledged', async () => {
    const { target, tocsin, fire, resolve, drained } = await startWorld({ config: pagerDuty, env, pipelines });
    await fire('Mild', { p: 'ask', severity: 'error' });
    const labels = { p: 'ask', severity: 'P1' };
    const { id } = await fire('Grave', labels);
    await tocsin.pendingApprovals(2);
    await tocsin.post(`/api/incidents/${id}/acknowledge`);
    await tocsin.post(`/api/incidents/${id}/acknowledge`);
    await resolve('Grave', labels);
    await drained();

    expect(eventsOf(target)).toEqual(['trigger', 'acknowledge', 'resolve'].map((event) => `${event} tocsin-${id}`));
    expect(bodiesOf(target)[0].payload).toMatchObject({
      severity: 'critical',
      summary: expect.stringContaining('Approval needed at sign-off: Restart Grave?'),
    });
  });

  test('a config without these entries gets neither, and nor does one whose on_abort took the names', async () => {
    const notifications = { escalate: hook('/escalate'), approval: hook('/shared') };
    const aborting = (on_abort) => ({ ...triage, on_low_confidence: 'abort', on_abort });
    const own = { steps: [signOff(), aborting('acknowledged')], notifications: { acknowledged: hook('/own') } };
    const world = await startWorld({
      config: { notifications },
      pipelines: { own, shared: { steps: [aborting('approval')] } },
    });
    const { target, tocsin, fire, drained } = world;
    const { id, run_id } = await fire('Own', { p: 'own', score: '0.3', ...CRITICAL });
    const [approval] = await tocsin.pendingApprovals();
    await tocsin.post(`/api/incidents/${id}/acknowledge`);
    await drained();
    expect(target.requests).toEqual([]);

    await tocsin.post(`/api/approvals/${approval.id}`, { decision: 'approve' });
    await tocsin.ended(run_id);
    await tocsin.ended((await fire('Shared', { p: 'shared', score: '0.3' })).run_id);
    await drained();
    expect(target.requests.map(({ url }) => url).sort()).toEqual(['/own', '/shared']);
  });

  test('a Slack template adds to the request and never replaces it', async () => {
    const notifications = { approval: { channel: 'slack', template: 'Read the runbook first' } };
    const { slack, fire, posted } = await startWorld({ config: { notifications }, pipelines, clicks: 'http' });
    await fire('Noted', { p: 'ask' });

    expect(await posted('Read the runbook first')).toMatchObject({ notified: [], buttons: [], broadcast: false });
    expect(slack.find('Restart Noted?')).toMatchObject({ notified: [ONCALL], buttons: ['Approve', 'Reject'] });
  });

  test("a `when` that cannot be judged sends, and a pipeline's vars keep their names in its own entries", async () => {
    const notifications = { escalate: hook('/shared', { when: 'severity_rank == 1' }) };
    const vars = { severity_rank: 'mine', page_key: 'mine' };
    const escalate = [hook('/{{ page_key }}'), hook('/broken', { when: '1 / 0' }), hook('/never', { when: 'false' })];
    const { target, tocsin, fire, drained } = await startWorld({
      config: { notifications },
      pipelines: { own: { vars, steps: [triage], notifications: { escalate } }, shared: { vars, steps: [triage] } },
    });
    for (const p of ['own', 'shared']) await tocsin.ended((await fire(p, { p, score: '0.3', ...CRITICAL })).run_id);
    await drained();
    expect(target.requests.map(({ url }) => url).sort()).toEqual(['/broken', '/mine', '/shared']);
  });

  test('an acknowledgement at another URL of the same host waits for its page', async () => {
    const notifications = { unmatched: hook('/alerts'), acknowledged: hook('/acks/{{ page_key }}') };
    const { target, tocsin, fire, drained } = await startWorld({ config: { notifications }, slack: null });
    target.answer = () => ({ status: target.requests.length < 3 ? 503 : 200 });
    const { id } = await fire('Stray', { p: 'none' });
    await tocsin.post(`/api/incidents/${id}/acknowledge`);
    await drained();
    expect(target.requests.map(({ url }) => url)).toEqual(['/alerts', '/alerts', '/alerts', `/acks/${id}`]);
    expect(bodiesOf(target)[3]).toMatchObject({ status: 'acknowledged', page_key: id });
  });
});

describe('what PagerDuty is told', () => {
  test('a Grafana rule that could not be evaluated does not page with its own claim', async () => {
    const { target, tocsin, fire, drained } = await startWorld({ config: pagerDuty, env, slack: null });
    const claim = { summary: '[no value] p95 is over 1.5s' };
    await tocsin.ended((await fire('DatasourceNoData', { score: '0.3', rulename: 'Slow' }, claim)).run_id);
    await drained();
    await tocsin.ended((await fire('Slow', { score: '0.3' }, { ...claim, grafana_state_reason: 'Error' })).run_id);
    await drained();
    expect(bodiesOf(target).map(({ payload }) => payload.summary.split(':')[0])).toEqual([
      'Grafana got no data for the rule "Slow".',
      'Grafana could not evaluate the rule "Slow".',
    ]);
  });

  test('a severity goes by its rank however it is spelled, and as critical if it is not known', async () => {
    const { target, tocsin, fire, drained } = await startWorld({ config: pagerDuty, env, slack: null });
    const sent = { P1: 'critical', HIGH: 'error', Warning: 'warning', 'SEV-3': 'warning', none: 'info' };
    const cases = [...Object.entries(sent), ['odd', 'critical'], ['', 'critical']];
    for (const [severity] of cases) {
      await tocsin.ended((await fire(`Is${severity}`, { score: '0.3', ...(severity && { severity }) })).run_id);
      await drained();
    }
    expect(bodiesOf(target).map(({ payload }) => payload.severity)).toEqual(cases.map(([, as]) => as));
  });
});

describe('a change of mode with incidents open', () => {
  async function switchTo(mode, { tocsin, stop, start }) {
    await stop();
    const file = join(tocsin.site.dir, 'pipelines/triage.yaml');
    writeFileSync(file, JSON.stringify({ ...parse(readFileSync(file, 'utf8')), mode }));
    await start();
  }

  test('a critical alert that goes on firing after shadow mode has ended calls someone', async () => {
    const escalate = [pagerDuty.notifications.escalate, { channel: 'slack', template: '<!here> {{ reason }}' }];
    const trial = { mode: 'shadow', steps: [triage], notifications: { escalate } };
    const world = await startWorld({ env, pipelines: { triage: trial } });
    const { target, tocsin, fire, drained, pass } = world;
    const labels = { score: '0.3', ...CRITICAL };
    const { id, run_id } = await fire('Down', labels);
    await tocsin.ended(run_id);
    await fire('Down', labels);
    await pass(1_000_000, 20_000);
    expect(target.requests).toEqual([]);

    await switchTo('live', world);
    expect(await fire('Down', labels)).toMatchObject({ decision: 'repeat', run_id: null });
    await pass(10_000);
    expect(world.slack.cards[0].body).not.toContain('shadow mode');
    await pass(1_000_000, 20_000);
    await drained();
    expect([...new Set(eventsOf(target))]).toEqual([`trigger tocsin-${id}`]);
  });

  test('a page from before shadow mode is still acknowledged and resolved, and no other is', async () => {
    const world = await startWorld({ config: pagerDuty, env });
    const { target, tocsin, fire, resolve, drained } = world;
    const labels = { score: '0.3', ...CRITICAL };
    const { id, run_id } = await fire('Paged', labels);
    await tocsin.ended(run_id);
    await drained();
    await switchTo('shadow', world);
    await tocsin.post(`/api/incidents/${id}/rerun`);
    await world.eventually('the shadow run', () => world.slack.find('(shadow mode)'));
    await tocsin.ended((await fire('Dark', labels)).run_id);
    await tocsin.post(`/api/incidents/${id}/acknowledge`);
    for (const name of ['Paged', 'Dark']) await resolve(name, labels);
    await drained();
    expect(eventsOf(target)).toEqual(['trigger', 'acknowledge', 'resolve'].map((event) => `${event} tocsin-${id}`));
  });
});
