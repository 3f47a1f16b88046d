import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { startAlertmanager } from '../support/alertmanager.js';
import { firing, group } from '../support/alerts.js';
import { gate } from '../support/gate.js';
import { closeAfterEach, use } from '../support/use.js';
import { ONCALL, restart, signOff, startWorld, triage } from '../notify/world.js';

closeAfterEach();

const pagerDuty = parse(readFileSync('examples/notifications/pagerduty.yaml', 'utf8'));
const env = (url) => ({ PAGERDUTY_URL: url, PAGERDUTY_ROUTING_KEY: 'R0UT1NGKEY0123456789ABCDEF012345' });
const EU = { cluster: 'eu', severity: 'warning' };
const DOUBTED = { ...EU, score: '0.3' };
const SHOP = { slack: { channel: '#shop', mention: ['S0SHOP'] }, steps: [triage] };

async function start({ config, ...options } = {}) {
  const world = await startWorld({
    env,
    clicks: 'http',

    ...options,
    config: {
      ...pagerDuty,
      incidents: { rerun_after_seconds: 0 },
      correlate: { by: ['cluster', 'zone'] },
      approvals: { approvers: ['U0ANA'] },
      ...config,
    },
  });
  const { tocsin, slack, target, eventually } = world;
  const incident = ({ id }) => tocsin.get(`/api/incidents/${id}`);
  return {
    ...world,
    incident,
    /** Resolves once its run has ended, or asks. */
    async open(...args) {
      const receipt = await world.fire(...args);
      const isOver = ({ runs, approvals }) => approvals.length > 0 || runs.every(({ finished_at }) => finished_at);
      await eventually('its run', async () => isOver(await incident(receipt)), 0);
      return receipt;
    },
    notified: () => slack.messages.flatMap(({ notified }) => notified),
    pages: () =>
      target.requests
        .filter(({ url }) => url.endsWith('/enqueue'))
        .map(({ body }) => JSON.parse(body))
        .map(({ event_action, dedup_key }) => `${event_action} ${dedup_key.replace('tocsin-', '')}`),
  };
}

describe('an outage', () => {
  test('has one card, one mention and one page, which resolves with the last of its incidents', async () => {
    const { slack, tocsin, open, resolve, drained, posted, notified, pages } = await start();
    const first = await open('Checkout', DOUBTED);
    await open('Cart', DOUBTED);
    const began = { startsAt: '2026-12-31T23:58:00Z' };
    await tocsin.send(group('Payments', [firing({ alertname: 'Payments', p: 'triage', ...EU }, began)]));
    const card = await posted(/3 incidents[^]*Payments[^]*looked at Payments[^]*Checkout[^]*Cart/);
    await drained();
    expect(slack.cards).toEqual([card]);
    expect(slack.messages.filter(({ broadcast }) => broadcast)).toHaveLength(1);
    expect(notified()).toEqual([ONCALL]);
    expect(slack.find(/Escalated: Cart[^]*About Cart/)).toMatchObject({
      thread_ts: card.ts,
      markButtons: ['Right', 'Wrong', expect.anything()],
    });

    await resolve('Checkout', DOUBTED);
    await resolve('Cart', DOUBTED);
    await posted(/^:large_yellow_circle:.*1 still open/);
    await drained();
    expect(pages()).toEqual([`trigger ${first.id}`, `trigger ${first.id}`]);
    await resolve('Payments', EU);
    await posted(/^:large_green_circle:.*an outage/);
    await drained();
    expect(pages().slice(2)).toEqual([`resolve ${first.id}`]);

    // All of it comes back, which is one call again.
    await open('Cart', DOUBTED);
    await open('Checkout', DOUBTED);
    await drained();
    expect(notified()).toEqual([ONCALL, ONCALL]);
    expect([...new Set(pages().slice(3))]).toEqual([`trigger ${first.id}-2`]);
  });

  test('is joined only within its window, on the same labels, and never by a shadow incident', async () => {
    const pipelines = { shadow: { mode: 'shadow', steps: [triage] } };
    const config = { redact: { labels: ['zone'] }, correlate: { by: ['cluster', 'zone'], within_seconds: 60 } };
    const { clock, fire, incident } = await start({ pipelines, config, slack: null });
    const outageOf = async (...args) => (await incident(await fire(...args))).outage?.id;
    const first = await outageOf('First', EU);
    const others = [
      await outageOf('Us', { cluster: 'us' }),
      await outageOf('A', { ...EU, zone: 'a' }),
      await outageOf('B', { ...EU, zone: 'b' }),
    ];
    expect(new Set([first, ...others]).size).toBe(4);
    expect([await outageOf('Bare'), await outageOf('Shadow', { ...EU, p: 'shadow' })]).toEqual([undefined, undefined]);
    clock.advance(40_000);
    expect([await outageOf('Empty', { ...EU, zone: '' }), await outageOf('Unmatched', { ...EU, p: 'none' })]).toEqual([
      first,
      first,
    ]);
    clock.advance(40_000);
    const late = await outageOf('Late', EU);
    expect(late).not.toBe(first);
    expect(await outageOf('Later', EU)).toBe(late);
  });

  test('calls again for a more severe incident, an approval, a side effect that failed, and one that comes back', async () => {
    const pipelines = { ask: { steps: [signOff()] }, act: { steps: [restart] } };
    const { target, open, resolve, drained, posted, notified, pages } = await start({ pipelines });
    target.answer = ({ url }) => ({ status: url === '/restart' ? 400 : 200 });
    const critical = { ...DOUBTED, severity: 'critical' };
    const { id } = await open('Mild', DOUBTED);
    await open('Grave', critical, { finding: 'The disk is <!channel> full' });
    await open('AlsoGrave', critical);
    await open('Ask', { ...critical, p: 'ask' });
    await posted(/Approval needed: Ask[^]*Related incidents[^]*Grave.*The disk is &lt;!channel&gt; full/);
    await open('Act', { ...EU, p: 'act' });
    await posted(/Approval needed: Ask[^]*Related incidents[^]*• Act/);
    await resolve('Mild', DOUBTED);
    await open('Mild', DOUBTED);
    await drained();
    expect(notified()).toEqual(Array(5).fill(ONCALL));
    expect(pages().sort()).toEqual(['', '-2', '-2', '-3', '-4', '-5'].map((round) => `trigger ${id}${round}`));
  });

  test("gives another team its own card and mention, and one team's acknowledgement leaves the other's alone", async () => {
    const { slack, open, fire, incident, drained, posted, notified, pages } = await start({
      pipelines: { shop: SHOP },
    });
    const own = [await open('Payments', DOUBTED), await open('Ledger', DOUBTED)];
    const theirs = await open('Cart', { ...DOUBTED, p: 'shop' });
    const other = await posted(/Firing: Cart[^]*Part of an outage[^]*Payments.*in #incidents/);
    const card = await posted(/an outage\* of 3[^]*Cart.*in #shop/);
    await drained();
    expect(notified().sort()).toEqual([ONCALL, 'S0SHOP']);

    // The card does not show this one yet.
    const unseen = await fire('Unseen', EU);
    await slack.click(card, 'Acknowledge all', 'U0ANA');
    await posted('2 incidents of this outage');
    await drained();
    const by = await Promise.all([...own, theirs, unseen].map(async (each) => (await incident(each)).acknowledged_by));
    expect(by).toEqual(['U0ANA', 'U0ANA', null, null]);
    expect(slack.findAll(/^Acknowledged by/)).toHaveLength(1);
    expect(pages().filter((page) => !page.startsWith('trigger'))).toEqual([]);

    await slack.click(other, 'Acknowledge', 'U0ANA');
    await posted(/Acknowledged by[^]*About Cart/);
    await drained();
    expect(pages().filter((page) => !page.startsWith('trigger'))).toEqual([`acknowledge ${own[0].id}`]);
  });

  test('ends its page at each pager, after a page that is still being tried, and holds back nothing else', async () => {
    const hook = (path, json) => ({ channel: 'webhook', config: { url: `\${TARGET_URL}/${path}`, json } });
    const notifications = {
      escalate: hook('own/open'),
      resolved: [hook('own/close'), hook('ticket', { id: '{{ incident_id }}' })],
    };
    const world = await start({ pipelines: { own: { steps: [triage], notifications } } });
    const { target, open, resolve, drained, eventually, pages } = world;
    const urls = () => target.requests.map(({ url }) => url).filter((url) => !url.endsWith('/enqueue'));
    for (const name of ['A', 'B']) await open(name, { ...DOUBTED, p: 'own' });
    await open('C', EU);
    for (const name of ['A', 'B']) await resolve(name, { ...DOUBTED, p: 'own' });
    await drained();
    expect(urls().sort()).toEqual(['/own/open', '/own/open', '/ticket', '/ticket']);

    target.answer = ({ body }) => ({ status: body.includes('"trigger"') ? 503 : 200 });
    await open('D', DOUBTED);
    await resolve('D', DOUBTED);
    await resolve('C', EU);
    await eventually('another try', () => pages().length > 1);
    target.answer = () => ({ status: 200 });
    await drained();
    expect(pages().findIndex((page) => page.startsWith('resolve'))).toBe(pages().length - 1);
    expect(urls().slice(4)).toEqual(['/own/close']);
  });

  test("names a template's people once, and calls once more when nobody has acknowledged", async () => {
    const escalate = { channel: 'slack', template: '<@{{ labels.owner }}> {{ summary }}' };
    const pipelines = { triage: { steps: [triage], escalate_after_seconds: 900, notifications: { escalate } } };
    const { clock, slack, open, drained, eventually, posted, notified } = await start({
      pipelines,
      config: { slack: { mention: [] } },
    });
    for (const [name, owner] of [
      ['A', 'U0ANA'],
      ['B', 'U0ANA'],
      ['C', 'U0BO'],
    ])
      await open(name, { ...DOUBTED, owner });
    await posted('U0ANA B on some host');
    await drained();
    expect(notified().sort()).toEqual(['U0ANA', 'U0BO']);
    clock.advance(900_000);
    await eventually('three more', () => slack.findAll(/^\S*U0\S+ [ABC] on/).length === 6);
    expect(notified().sort()).toEqual(['U0ANA', 'U0ANA', 'U0BO', 'U0BO']);
  });

  test("that is whole before Slack takes its card has one card, with an unmatched alert's mention", async () => {
    const notifications = { unmatched: { channel: 'slack', template: '<@U0ANA> no pipeline for {{ summary }}' } };
    const pipelines = { spelled: { slack: { channel: 'Incidents' }, steps: [triage] } };
    const { slack, open, drained, notified } = await start({ pipelines, config: { notifications } });
    slack.outage();
    for (const [name, p] of [
      ['A', 'none'],
      ['B', 'spelled'],
      ['C', 'none'],
    ])
      await open(name, { ...EU, p });
    slack.recover();
    await drained();
    expect(slack.cards.map(({ body }) => body)).toEqual([
      expect.stringMatching(/an outage\* of 3[^]*no pipeline for A/),
    ]);
    expect([notified(), slack.findAll('no pipeline for C').length]).toEqual([['U0ANA'], 1]);
  });

  test('calls once more, at once, for critical incidents that join after an acknowledgement', async () => {
    const { tocsin, open, drained, notified, pages } = await start();
    const critical = { ...DOUBTED, severity: 'critical' };
    const { id } = await open('First', critical);
    await tocsin.post(`/api/incidents/${id}/acknowledge`);
    await open('Lesser', { ...DOUBTED, severity: 'error' });
    await drained();
    expect([notified(), pages().at(-1)]).toEqual([[ONCALL], `trigger ${id}`]);
    for (const name of ['Second', 'Third']) await open(name, critical);
    await drained();
    expect([notified(), pages().slice(-2)]).toEqual([[ONCALL, ONCALL], Array(2).fill(`trigger ${id}-2`)]);
  });

  test('does not call again for a critical incident that was acknowledged before its run escalated', async () => {
    let finish;
    const isOver = new Promise((resolve) => (finish = resolve));
    const gateway = async ({ context }) => (context.labels.slow && (await isOver), { confidence: 0.3, summary: 'x' });
    const { tocsin, open, fire, drained, posted, notified, pages } = await start({ executors: { gateway } });
    const critical = { ...EU, severity: 'critical' };
    const both = [await open('First', critical), await fire('Second', { ...critical, slow: '1' })];
    for (const { id } of both) await tocsin.post(`/api/incidents/${id}/acknowledge`);
    finish();
    await posted('Escalated: Second');
    await drained();
    expect([notified(), pages().at(-1)]).toEqual([[ONCALL], `trigger ${both[0].id}`]);
  });

  // Within the longer window the pager's own page is still recent, and unanswered.
  test.each([
    [300, '-2'],
    [1800, ''],
  ])(
    'still brings someone to a critical incident whose call was left to one that is over, in a window of %i s',
    async (within_seconds, round) => {
      const config = { correlate: { by: ['cluster'], within_seconds } };
      const { clock, open, resolve, drained, posted, notified, pages } = await start({ config });
      const critical = { ...DOUBTED, severity: 'critical' };
      const { id } = await open('First', critical);
      await open('Second', critical);
      await resolve('First', critical);
      await open('Third', critical);
      await drained();
      expect(notified()).toEqual([ONCALL]);
      clock.advance(900_000);
      await posted(/Escalated: Third[^]*nobody has acknowledged it/);
      await drained();
      expect([notified(), pages().at(-1)]).toEqual([[ONCALL, ONCALL], `trigger ${id}${round}`]);
    },
  );

  test('calls again for a critical incident once only warnings were left, and says that one resolve is not the end', async () => {
    const { slack, open, resolve, drained, posted, notified, pages } = await start();
    const critical = { ...DOUBTED, severity: 'critical' };
    const { id } = await open('First', critical);
    await open('Second', critical);
    await open('Mild', DOUBTED);
    await resolve('First', critical);
    await posted(/Resolved: First\*\nNone of its alerts fires[^]*not over\*: it still has 2 open incidents/);
    await open('Third', critical);
    for (const name of ['Second', 'Third']) await resolve(name, critical);
    await open('AlsoMild', DOUBTED);
    await drained();
    expect([notified(), pages().at(-1)]).toEqual([[ONCALL], `trigger ${id}`]);

    for (const name of ['Fourth', 'Fifth']) await open(name, critical);
    await drained();
    expect([notified(), pages().slice(-2)]).toEqual([[ONCALL, ONCALL], Array(2).fill(`trigger ${id}-2`)]);
    for (const name of ['Fourth', 'Fifth']) await resolve(name, critical);
    for (const name of ['Mild', 'AlsoMild']) await resolve(name, DOUBTED);
    await drained();
    expect(slack.find('Resolved: AlsoMild').body).not.toContain('not over');
  });

  test.each(['in Slack', 'in Alertmanager'])(
    'is not kept quiet by an incident that was silenced %s, nor kept open once that has ended unheard',
    async (where) => {
      const alertmanager = await use(startAlertmanager());
      const world = await start({ config: { alertmanager: { url: alertmanager.url } } });
      const { clock, slack, tocsin, resolve, drained, posted, eventually, notified, pages } = world;
      const critical = { ...DOUBTED, severity: 'critical' };
      const labels = (alertname) => ({ alertname, p: 'triage', ...critical });
      const open = async (name) => {
        alertmanager.fire(labels(name));
        const [{ id }] = await tocsin.send(group(name, [firing(labels(name))], { externalURL: alertmanager.url }));
        await posted(`Escalated: ${name}`);
        return id;
      };
      const calls = () => notified().filter((whom) => whom === ONCALL).length;
      const id = await open('Noisy');
      if (where === 'in Slack') await slack.click(slack.cards[0], 'Silence', 'U0ANA');
      alertmanager.suppress(labels('Noisy'));
      await open('Second');
      await eventually('the second call', () => calls() === 2);
      await drained();
      expect([pages().at(-1), slack.find('nobody has acknowledged')]).toEqual([`trigger ${id}-2`, undefined]);

      await resolve('Second', critical);
      alertmanager.end(labels('Noisy'));
      clock.advance(60_000);
      await posted('Resolved: an outage');
      await drained();
      expect([calls(), pages().filter((page) => page.startsWith('resolve')).length]).toEqual([2, 2]);
    },
  );

  test('calls people about a page that was not taken, though the incident that first called them is over', async () => {
    const { clock, target, open, resolve, posted, notified } = await start();
    const critical = { ...DOUBTED, severity: 'critical' };
    target.answer = () => ({ status: 503 });
    for (const name of ['First', 'Second', 'Third']) await open(name, critical);
    await resolve('First', critical);
    // One that still waited at the jump would put the channel behind, and the notices would go into a digest.
    for (const text of ['Resolved: First', 'Escalated: Second', 'Escalated: Third']) await posted(text);
    clock.advance(300_000);
    for (const name of ['Second', 'Third']) await posted(`not delivered: ${name}`);
    expect(notified()).toEqual([ONCALL, ONCALL]);
  });

  describe('with a silence that is made in Alertmanager', () => {
    const labels = (alertname, severity = 'critical') => ({ alertname, p: 'triage', ...DOUBTED, severity });

    async function startWithAlertmanager() {
      const alertmanager = await use(startAlertmanager());
      const world = await start({ config: { alertmanager: { url: alertmanager.url } } });
      const questions = () => alertmanager.requests.filter(({ url }) => url.includes('cluster')).length;
      return {
        ...world,
        alertmanager,
        calls: () => world.notified().filter((whom) => whom === ONCALL).length,
        async open(name, severities = ['critical']) {
          const all = severities.map((severity) => labels(name, severity));
          all.forEach(alertmanager.fire);
          await world.tocsin.send(
            group(
              name,
              all.map((each) => firing(each)),
              { externalURL: alertmanager.url },
            ),
          );
          const escalations = () => world.slack.messages.flatMap(({ body }) => body.match(`Escalated: ${name}`) ?? []);
          await world.eventually('its escalation', () => escalations().length >= severities.length);
        },
        /** The second question shows that the answer to the first has been dealt with. */
        async passRounds() {
          for (const wanted of [questions() + 1, questions() + 2]) {
            world.clock.advance(60_000);
            await world.eventually('a question', () => questions() >= wanted);
          }
        },
      };
    }

    test('calls for an incident that joined after it, however late Alertmanager answers', async () => {
      const { alertmanager, open, passRounds, eventually, calls } = await startWithAlertmanager();
      await open('Noisy');
      alertmanager.suppress(labels('Noisy'));
      alertmanager.fault = { status: 503 };
      await open('Second');
      await passRounds();
      alertmanager.fault = null;
      await eventually('the second call', () => calls() === 2);
    });

    test('calls for an incident that became critical after it', async () => {
      const { alertmanager, open, passRounds, eventually, calls } = await startWithAlertmanager();
      await open('Noisy');
      await open('Second', ['warning']);
      await passRounds();
      alertmanager.suppress(labels('Noisy'));
      await open('Second', ['warning', 'critical']);
      await eventually('the second call', () => calls() === 2);
    });

    /** Holds the write that follows the first look at a silence, until the returned function is called. */
    async function holdRecording({ tocsin, eventually }) {
      const { store, alertmanager } = tocsin.app.service;
      const [write, silencedAlerts] = [store.write.bind(store), alertmanager.silencedAlerts];
      const released = gate();
      let isHeld = false;
      const holdOnce = (...args) => {
        [store.write, isHeld] = [write, true];
        return released.then(() => write(...args));
      };
      alertmanager.silencedAlerts = async (labels) => {
        const silenced = await silencedAlerts(labels);
        const has = (fingerprint) => {
          if (!isHeld && silenced.has(fingerprint)) store.write = holdOnce;
          return silenced.has(fingerprint);
        };
        return { size: silenced.size, has };
      };
      await eventually('the silence to be seen', () => isHeld, 2000);
      return released.open;
    }

    test.each([
      ['joins', 'Mild', ['critical']],
      ['becomes critical', 'Second', ['warning', 'critical']],
    ])('calls for an incident that %s while it is being recorded', async (_, other, severities) => {
      const world = await startWithAlertmanager();
      const { alertmanager, open, passRounds, eventually, calls } = world;
      await open('Noisy');
      await open(other, ['warning']);
      await passRounds();
      const holding = holdRecording(world);
      alertmanager.suppress(labels('Noisy'));
      const release = await holding;
      await open('Second', severities);
      expect(calls()).toBe(1);
      release();
      await eventually('the second call', () => calls() === 2);
    });

    test('does not call for an incident that was there before it', async () => {
      const { alertmanager, open, passRounds, drained, calls } = await startWithAlertmanager();
      await open('Noisy');
      await open('Second');
      await passRounds();
      alertmanager.suppress(labels('Noisy'));
      await passRounds();
      await drained();
      expect(calls()).toBe(1);
    });
  });

  test('names the incident in a dialog, since each has the same buttons', async () => {
    const { slack, open, posted } = await start();
    for (const service of ['payments', 'cart']) await open(`${service}-errors`, { ...EU, service });
    const card = await posted('an outage* of 2');
    const { view } = await slack.click(
      card,
      card.actions.findLast(({ action_id }) => action_id === 'close'),
      'U0ANA',
    );
    expect(view.blocks[0].label.text).toMatch(/^Reason, for cart-errors · .*service=cart/);
  });

  test('keeps its first incident, with the card, past retention while another fires, and then goes whole', async () => {
    const { clock, slack, tocsin, open, resolve, drained, eventually, posted } = await start({
      config: { retention_days: 0.01 },
    });
    const count = async (table) => (await tocsin.app.service.store.execute(`select * from ${table}`, [])).rows.length;
    await open('First', DOUBTED);
    await open('Second', EU);
    await open('Elsewhere');
    await resolve('First', DOUBTED);
    await resolve('Elsewhere');
    await drained();
    clock.advance(1_000_000);
    await eventually('retention', async () => (await count('incidents')) === 2, 20_000);
    await resolve('Second', EU);
    expect((await posted(/Resolved: Second/)).thread_ts).toBe(slack.find('an outage').ts);
    await drained();
    clock.advance(1_000_000);
    await eventually('retention', async () => (await count('incidents')) === 0, 20_000);
    for (const table of ['outages', 'outage_members', 'outage_pages', 'held_webhooks'])
      expect(await count(table)).toBe(0);
  });

  test('whose thread is behind merges its news into digests, but never the reply to a question', async () => {
    const { clock, slack, open, posted, drained } = await start();
    await open('First', EU);
    const card = await posted('Firing: First');
    await drained();
    slack.outage();
    for (let at = 0; at < 8; at++) await open(`Later${at}`, EU);
    await slack.mention(card, 'U0ANA', 'why?');
    clock.advance(60_000);
    slack.recover();
    await drained();
    expect(slack.find('Digest of').body).not.toContain('No answer');
    expect(slack.find('*No answer*').thread_ts).toBe(card.ts);
  });

  test("of many wordy incidents fits Slack's limits, shows the most severe, and stays in its thread", async () => {
    const { slack, fire, posted, drained, notified } = await start();
    const wordy = { summary: '<&> '.repeat(200), finding: '"<&>" '.repeat(200) };
    const labels = (at) => ({ ...DOUBTED, pod: `${at}<&>`.repeat(40) });
    await fire('First', labels(0), wordy);
    await posted('Escalated: First');
    for (let at = 1; at < 40; at++) await fire(`<${at}>`.repeat(30), labels(at), wordy);
    await fire('Grave', { ...EU, severity: 'critical' });
    const card = await posted(/^:red_circle:.*41 incidents[^]*First[^]*Grave[^]*and 31 more/);
    await drained();
    expect(card.buttons).toEqual([...Array(5).fill('Re-run'), 'Acknowledge all']);
    expect(slack.find('Digest of')).toBeDefined();
    expect(slack.cards).toEqual([card]);
    expect(notified()).toEqual([ONCALL]);
  });
});
