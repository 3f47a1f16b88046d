import { describe, expect, test } from '@jest/globals';
import { firing, group, resolved } from '../../support/alerts.js';
import { until } from '../../support/until.js';
import { a, asked, b, holdCalls, incident, letGo, MINUTE, openAndFinish, start, tocsin, told } from './rig.js';

const warning = { ...a, severity: 'warning' };
const critical = { ...b, alertname: 'Outage', severity: 'critical' };
const both = group('g', [firing(warning), firing(critical)]);
const oneRun = { config: { incidents: { max_runs_per_day: 1 } } };

describe('a rise in severity', () => {
  test('starts a run beside one that waits for its agent, and a resolve cancels both', async () => {
    await start();
    holdCalls();
    const [first] = await tocsin.send(group('g', [firing(warning)]));
    await until('the first call', () => asked.length === 1);
    const [second] = await tocsin.send(both);
    await until('the second call', () => asked.length === 2);
    expect(asked).toEqual(['a of 1', 'b of 2']);
    await tocsin.send(group('g', [resolved(warning), resolved(critical)]));
    for (const { run_id } of [first, second]) expect((await tocsin.ended(run_id)).status).toBe('cancelled');
  });

  test("leaves the earlier run's verdict under the earlier title, and a follow-up waits for both", async () => {
    await start({ config: { incidents: { rerun_after_seconds: 0 } } });
    holdCalls();
    const [first] = await tocsin.send(group('g', [firing(warning)]));
    await until('the first call', () => asked.length === 1);
    const [second] = await tocsin.send(both);
    await until('the second call', () => asked.length === 2);
    await tocsin.post(`/api/runs/${second.run_id}/cancel`);
    await tocsin.ended(second.run_id);
    const third = group('g', [...both.alerts, firing({ ...warning, service: 'c' })]);
    expect(await tocsin.send(third)).toMatchObject([{ decision: 'joined', run_id: null }]);
    letGo();
    await tocsin.eventually('two verdicts', async () => (await told(first.id, /^Completed/)).length === 2);
    const heads = (await told(first.id, /^Completed/)).map(({ text }) => text.split('\n')[0]);
    expect(heads).toEqual([expect.stringContaining(': Down (warning)'), expect.stringContaining(': Outage')]);
  });

  test.each([
    ['reopens it', 1, 'reopened'],
    ['opens its successor', 20, 'opened'],
  ])("that %s is past the day's limit too", async (_, minutes, decision) => {
    await start(oneRun);
    await openAndFinish(group('g', [firing(warning)]));
    await tocsin.send(group('g', [resolved(warning)]));
    tocsin.clock.advance(minutes * MINUTE);
    expect(await tocsin.send(group('g', [firing(critical)]))).toMatchObject([{ decision, run_id: expect.any(String) }]);
  });

  test('of the very same alert counts, as where a legacy Grafana rule is retagged', async () => {
    await start();
    const rule = (severity) => ({ ruleId: 7, ruleName: 'Down', state: 'alerting', tags: { severity } });
    const { id } = await openAndFinish(rule('warning'));
    expect(await tocsin.send(rule('critical'))).toMatchObject([{ id, run_id: expect.any(String) }]);
    expect(await tocsin.send(rule('critical'))).toMatchObject([{ decision: 'repeat', run_id: null }]);
    expect((await incident(id)).severity).toBe('critical');
  });

  test('counts when the severe alert comes back from a silence', async () => {
    await start();
    const { id } = await openAndFinish(both);
    await tocsin.send(group('g', [firing(warning)]));
    await tocsin.post(`/api/incidents/${id}/acknowledge`);
    expect(await tocsin.send(both)).toMatchObject([{ run_id: expect.any(String) }]);
    expect(await incident(id)).toMatchObject({ title: 'Outage', acknowledged_by: null });
  });

  test('that one alert causes again and again is flapping, which escalates', async () => {
    await start(oneRun);
    const { id } = await openAndFinish(group('g', [firing(warning)]));
    await openAndFinish(both);
    await tocsin.send(group('g', [firing(warning), resolved(critical)]));
    expect(await tocsin.send(both)).toMatchObject([{ run_id: null }]);
    expect(await told(id, /^Escalated: Outage\n.*flapping/)).toHaveLength(1);
  });

  test('is not an alert of the same severity, which keeps the acknowledgement', async () => {
    await start();
    const { id } = await openAndFinish(group('g', [firing(warning)]));
    await tocsin.post(`/api/incidents/${id}/acknowledge`);
    await tocsin.send(group('g', [firing(warning), firing({ ...b, severity: 'warning' })]));
    expect(await incident(id)).toMatchObject({ acknowledged_by: 'operator:oncall', runs: [expect.anything()] });
  });
});
