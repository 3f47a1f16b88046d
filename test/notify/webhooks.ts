import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { ONCALL, PUBLIC_URL, startWorld } from './world.js';

const example = (name) => parse(readFileSync(`examples/notifications/${name}.yaml`, 'utf8'));
const hook = (path, more = {}) => ({ channel: 'webhook', config: { url: `\${TARGET_URL}${path}` }, ...more });
const bodiesOf = (target) => target.requests.map(({ body }) => JSON.parse(body));

describe('webhooks', () => {
  test('PagerDuty gets a valid trigger and then its resolve, through its own outage and with Slack down', async () => {
    const key = 'R0UT1NGKEY0123456789ABCDEF012345';
    const env = (url) => ({ PAGERDUTY_URL: url, PAGERDUTY_ROUTING_KEY: key });
    const world = await startWorld({ config: example('pagerduty'), env, before: (slack) => slack.outage() });
    const { target, tocsin, fire, resolve, eventually, messagesOf } = world;
    target.answer = () => ({ status: [503, 429, 500][target.requests.length - 1] ?? 202 });
    const labels = { score: 'error', severity: 'P1' };
    const receipt = await fire('Paged', labels, { summary: `\${PAGERDUTY_ROUTING_KEY} ${'😀'.repeat(2000)}` });
    await tocsin.ended(receipt.run_id);
    await resolve('Paged', labels);
    await eventually('the resolve', () => target.requests.length === 5);

    const dedup_key = `tocsin-${receipt.id}`;
    const [trigger, closing] = bodiesOf(target).slice(3);
    expect(target.requests[3]).toMatchObject({ method: 'POST', url: '/v2/enqueue' });
    expect(trigger).toMatchObject({
      routing_key: key,
      event_action: 'trigger',
      dedup_key,
      payload: { severity: 'critical', source: 'tocsin' },
    });
    expect(trigger.payload.summary).toMatch(/^\$\{PAGERDUTY_ROUTING_KEY\} 😀.*the agent is down/u);
    expect(trigger.payload.summary.length).toBeLessThanOrEqual(1024);
    expect(closing).toEqual({ routing_key: key, event_action: 'resolve', dedup_key });
    const { rows } = await tocsin.app.service.store.execute('select * from outbox', []);
    expect(JSON.stringify([rows, tocsin.logged, await messagesOf(receipt)])).not.toContain(key);
  });

  test('Teams gets an Adaptive Card that fits, whatever the alert holds', async () => {
    const env = (url) => ({ TEAMS_WEBHOOK_URL: `${url}/workflows/1/invoke?sig=a%2Fb` });
    const { target, fire, resolve, eventually } = await startWorld({ config: example('teams'), env, slack: null });
    const { run_id } = await fire(
      'Carded',
      { score: '0.3' },
      { summary: '😀'.repeat(9000), finding: '😀'.repeat(9000) },
    );
    await eventually('the card', () => target.requests.length === 1);
    await resolve('Carded', { score: '0.3' }, { summary: 'all better' });
    await eventually('the second card', () => target.requests.length === 2);

    expect(target.requests[0].url).toBe('/workflows/1/invoke?sig=a%2Fb');
    expect(Buffer.byteLength(target.requests[0].body)).toBeLessThan(28_000);
    const cards = bodiesOf(target).map(({ type, attachments: [{ contentType, content }] }) => {
      expect([type, contentType, content.type]).toEqual([
        'message',
        'application/vnd.microsoft.card.adaptive',
        'AdaptiveCard',
      ]);
      return content;
    });
    expect(cards.map(({ body }) => body[0].inlines[0].text.split(':')[0])).toEqual(['Escalated', 'Resolved']);
    expect(cards[0].actions[0].url).toBe(`${PUBLIC_URL}/runs/${run_id}`);
  });

  test('a second webhook to one URL follows the first at once', async () => {
    const escalate = ['first', 'second'].map((template) => hook('/page', { template }));
    const { target, tocsin, fire, eventually } = await startWorld({
      config: { notifications: { escalate } },
      slack: null,
    });
    const times = [];
    target.answer = () => (times.push(tocsin.clock.now()), {});
    await fire('Hooked', { score: '0.3' });
    await eventually('both', () => times.length === 2);
    expect(bodiesOf(target).map(({ text }) => text)).toEqual(['first', 'second']);
    expect(times[1] - times[0]).toBeLessThan(8000);
  });

  test('a dead target holds up no other, and one that refuses for good is reported', async () => {
    const escalate = [hook('/hangs'), hook('/refuses'), hook('/works', { template: 'Look at {{ labels.alertname }}' })];
    const notifications = { escalate, resolved: [hook('/hangs'), hook('/works')] };
    const { target, fire, resolve, posted, eventually, messagesOf } = await startWorld({ config: { notifications } });
    let release;
    const held = new Promise((done) => (release = done));
    target.answer = ({ url }) => ({ '/hangs': held, '/refuses': { status: 400, body: 'bad key' } })[url] ?? {};
    const receipt = await fire('Hooked', { score: '0.3' });
    const report = await posted('A webhook was not delivered');
    await resolve('Hooked', { score: '0.3' });
    const to = (path) => bodiesOf({ requests: target.requests.filter(({ url }) => url === path) });
    await eventually('both to the live target', () => to('/works').length === 2);

    expect(report).toMatchObject({ notified: [ONCALL], body: expect.stringMatching(/answered 400.*bad key/) });
    expect(to('/works')).toMatchObject([
      {
        text: 'Look at Hooked',
        status: 'escalated',
        incident_id: receipt.id,
        pipeline: 'triage',
        labels: { alertname: 'Hooked' },
      },
      { text: expect.stringContaining('Resolved: Hooked'), status: 'resolved', labels: { alertname: 'Hooked' } },
    ]);
    expect([to('/hangs').length, to('/refuses').length]).toEqual([1, 1]);
    const statuses = (await messagesOf(receipt))
      .filter(({ channel }) => channel === 'webhook')
      .map(({ status }) => status);
    expect(statuses.slice(0, 4)).toEqual(['pending', 'failed', 'delivered', 'pending']);
    release({});
    await eventually('the held resolve', () => to('/hangs').length === 2);
  });

  test('a resolve at another URL of the same host still waits for its trigger', async () => {
    const notifications = { unmatched: hook('/alerts'), resolved: hook('/alerts/{{ incident_id }}/close') };
    const { target, fire, resolve, drained } = await startWorld({ config: { notifications }, slack: null });
    target.answer = () => ({ status: target.requests.length < 3 ? 503 : 200 });
    const { id } = await fire('Stray', { p: 'none' });
    await resolve('Stray', { p: 'none' });
    await drained();
    expect(target.requests.map(({ url }) => url)).toEqual(['/alerts', '/alerts', '/alerts', `/alerts/${id}/close`]);
  });
});
