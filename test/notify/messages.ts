import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { firing, group, payload, resolved } from '../support/alerts.js';
import { ONCALL, PUBLIC_URL, restart, signOff, startWorld, triage } from './world.js';

const perService = { fan_out: { ...triage, name: 'per-service', over: ['cart', 'payments', 'search'] } };
const pod = (name) => ({ alertname: 'CrashLoop', p: 'triage', severity: 'critical', service: 'cart', pod: name });

describe('what Slack is told', () => {
  test('one card follows an incident from firing to green, with its news in the thread', async () => {
    const { slack, tocsin, posted, drained } = await startWorld({ clicks: 'http' });
    const [{ id }] = await tocsin.send(group('g', [firing(pod('a')), firing(pod('b'))]));
    const card = await posted('*Completed* · confidence 0.90');
    expect(card.body).toContain(':red_circle: *Firing: CrashLoop* · critical\nCrashLoop on cart\nservice=cart');
    expect(card.body).toContain(`<${PUBLIC_URL}/incidents/${id}|Incident>`);
    expect(card.buttons).toEqual(['Acknowledge', 'Re-run', 'Re-run with a hint…', 'Add a note…', 'Close…']);

    await tocsin.send(group('g', [resolved(pod('a')), firing(pod('c'))]));
    await posted('3 alerts: 1 firing, 1 resolved, 1 no longer reported');
    expect(card.body).toContain('• pod=b (no longer reported)');
    await posted('1 new alert');
    await tocsin.send(group('g', [resolved(pod('c'))]));
    await posted(':grey_question: *No longer reported: CrashLoop* · critical');
    await tocsin.send(group('g', [resolved(pod('b'))]));
    await posted(':large_green_circle: *Resolved: CrashLoop* · critical');
    await drained();

    expect(slack.cards).toEqual([card]);
    expect(card.buttons).toEqual([]);
    expect(
      slack
        .repliesTo(card)
        .map(({ body }) => body)
        .join(),
    ).toMatch(/Completed.*1 new alert.*No longer reported.*Resolved/s);
    expect(slack.messages.flatMap(({ notified, broadcast }) => (broadcast ? ['broadcast'] : notified))).toEqual([]);
    expect(slack.violations).toEqual([]);
  });

  test('an escalation names the weak service first, and an abort wakes nobody', async () => {
    const pipelines = { wide: { steps: [perService] }, strict: { steps: [{ ...triage, on_low_confidence: 'abort' }] } };
    const { slack, fire, posted } = await startWorld({ pipelines });
    await fire('Errors', { p: 'wide', score_payments: '0.41', score_search: '0.8' });
    await fire('Doubt', { p: 'strict', score: '0.749' });
    await fire('Down', { score: 'error' });

    const escalation = await posted('Escalated: Errors');
    expect(escalation.body).toMatch(/`per-service`: .*0\.41.*0\.75/);
    expect(escalation.body).toMatch(/\*payments\* 0\.41: looked at payments\n• \*search\* 0\.80.*\n• \*cart\* 0\.90/);
    expect(escalation).toMatchObject({
      broadcast: true,
      notified: [ONCALL],
      thread_ts: slack.find('Firing: Errors').ts,
    });
    expect(await posted('Failed: Down')).toMatchObject({ broadcast: true, notified: [ONCALL] });
    expect(slack.find('Failed: Down').body).toContain('the agent is down');
    expect(await posted('Aborted: Doubt')).toMatchObject({ broadcast: true, notified: [] });
    expect(slack.find('Aborted: Doubt').body).toContain('Confidence 0.749, threshold 0.75');
    await posted('Someone needs to look at this');
  });

  test('a side effect whose outcome is unknown is said to be so', async () => {
    const { target, fire, posted } = await startWorld({ pipelines: { act: { steps: [restart] } } });
    target.answer = () => ({ status: 502 });
    await fire('Stuck', { p: 'act' });
    expect((await posted('Escalated: Stuck')).body).toContain('`restart` may or may not have been done; check by hand');
  });

  test('an approved side effect that is left out is said to be so, though its list completes', async () => {
    const executor_config = { method: 'POST', url: '${TARGET_URL}/{{ item.labels.service }}' };
    const each = { fan_out: { name: 'each', over: 'alerts', executor: 'http', executor_config } };
    const { tocsin, posted } = await startWorld({
      pipelines: { fix: { steps: [{ name: 'ask', executor: 'human' }, each] } },
    });
    const [cart, db] = ['cart', 'db'].map((service) => ({ alertname: 'Down', p: 'fix', service }));
    await tocsin.send(group('fix', [firing(cart), firing(db)]));
    const [{ id }] = await tocsin.pendingApprovals();
    await tocsin.send(group('fix', [firing(cart), resolved(db)]));
    await tocsin.post(`/api/approvals/${id}`, { decision: 'approve' });
    expect((await posted('Completed: Down')).body).toMatch(
      /Left out `each\/\d`.*: the alert that it is about is no longer/,
    );
    expect((await tocsin.get(`/api/approvals/${id}`)).outcomes).toContainEqual(
      expect.objectContaining({ outcome: 'not_sent', reason: expect.stringContaining('no longer known to fire') }),
    );
  });

  test.each([
    ['alerts', 'pod=cart-0'],
    [[{ about: 'x'.repeat(200), title: 'Deployment shop/cart' }], '*Deployment shop/cart*'],
  ])('an item is named by its title, and an alert by its labels: %#', async (over, name) => {
    const each = { fan_out: { ...triage, name: 'each', over, confidence_threshold: 1 } };
    const { tocsin, posted } = await startWorld({ pipelines: { triage: { steps: [each] } } });
    await tocsin.send(group('pods', [firing(pod('cart-0'))]));
    expect((await posted('weakest first')).body.split('weakest first')[1]).toContain(name);
  });

  test('no pipeline, expiry, flapping and an unattended incident each say so', async () => {
    const incidents = { max_runs_per_day: 1, rerun_after_seconds: 0, expire_after_seconds: 600 };
    const pipelines = { watched: { escalate_after_seconds: 60, steps: [triage] } };
    const { slack, fire, resolve, posted, pass } = await startWorld({ pipelines, config: { incidents } });
    await fire('Stray', { p: 'none' });
    const stray = await posted('No pipeline matched');
    await fire('Flappy');
    await posted('Completed: Flappy');
    await resolve('Flappy');
    await fire('Flappy', { pod: 'another' });
    expect(await posted('It is flapping')).toMatchObject({ broadcast: true, notified: [ONCALL] });
    await fire('Ignored', { p: 'watched' });
    await pass(60_000, 5000);
    expect(await posted('nobody has acknowledged it')).toMatchObject({ broadcast: true, notified: [ONCALL] });
    await pass(600_000, 60_000);
    expect(await posted(/:white_circle: \*Expired: Stray\*.*Its sender went silent/s)).toBe(stray);
    expect(slack.violations).toEqual([]);
  });

  test('a quiet pipeline posts nothing until a person is needed, and shadow mode disturbs nobody', async () => {
    const escalate = [
      { channel: 'slack', template: '<!here> <@U0ANA> would be asked about {{ summary }}' },
      { channel: 'webhook', config: { url: '${TARGET_URL}/page' } },
    ];
    const pipelines = {
      hushed: { slack: { quiet: true, channel: '#db', mention: ['U0DBA'] }, steps: [triage] },
      trial: { mode: 'shadow', steps: [triage], notifications: { escalate } },
    };
    const { slack, target, tocsin, fire, resolve, posted, drained } = await startWorld({ pipelines });
    await tocsin.ended((await fire('Fine', { p: 'hushed' })).run_id);
    await resolve('Fine', { p: 'hushed' });
    await fire('Bad', { p: 'hushed', score: '0.1' });
    await fire('Trial', { p: 'trial', score: '0.1' });
    expect(await posted('Escalated: Bad')).toMatchObject({ channelName: '#db', notified: ['U0DBA'] });
    expect((await posted('would be asked')).notified).toEqual([]);
    await drained();
    expect(slack.find('Firing: Bad').thread_ts).toBeNull();
    expect(slack.findAll('Fine')).toEqual([]);
    expect(target.requests).toEqual([]);
  });

  test('a quiet pipeline that passes over errors still posts when no agent answered at all', async () => {
    const pipelines = { hushed: { slack: { quiet: true }, steps: [{ ...triage, on_error: 'continue' }] } };
    const { fire, posted } = await startWorld({ pipelines });
    await fire('Unseen', { p: 'hushed', score: 'error' });
    expect((await posted('Completed, with errors: Unseen')).body).toContain('the agent is down');
  });

  test("a card gives the agents' finding after a remedy, and says nothing twice", async () => {
    const pipelines = { act: { steps: [triage, restart] } };
    const { fire, posted } = await startWorld({ pipelines });
    await fire('Mended', { p: 'act' });
    await posted('*Completed* · confidence 0.90\nlooked at Mended');
    await fire('Doubt', { score: '0.4' });
    await posted('*Escalated* · triage: confidence 0.4 is below 0.75');
    await fire('Down', { score: 'error' });
    expect((await posted('*Failed* · ')).body.match(/Down on some host/g)).toHaveLength(1);
  });

  test('labels of any name and script reach the card', async () => {
    const { slack, fire, posted } = await startWorld();
    await fire('障害 عطل', { ['__proto__']: 'a\0b', constructor: 'Ошибка 🔥' });
    expect((await posted('Firing: 障害 عطل')).body).toContain('__proto__=a\uFFFDb, constructor=Ошибка 🔥');
    expect(slack.violations).toEqual([]);
  });

  test("entries replace the built-in text, the pipeline's before the config's, unless they cannot render", async () => {
    const notifications = {
      escalate: [
        { channel: 'slack', template: '*{{ status }}* at {{ confidence }}: <{{ run_url }}|the run>' },
        { channel: 'log', template: 'for the log: {{ reason }}' },
      ],
      unmatched: { channel: 'slack', template: '<@U0ANA> please route {{ labels.alertname }}' },
    };
    const broken = { escalate: { channel: 'slack', template: '{{ 1 // (confidence - confidence) }}' } };
    const pipelines = { broken: { steps: [triage], notifications: broken } };
    const { tocsin, fire, posted } = await startWorld({ pipelines, config: { notifications } });
    const { run_id } = await fire('Doubt', { score: '0.5' });
    await fire('Down', { score: 'error' });
    await fire('Broken', { p: 'broken', score: '0.5' });
    await fire('Stray', { p: 'none' });

    expect((await posted(`*escalated* at 0.5: <${PUBLIC_URL}/runs/${run_id}|the run>`)).notified).toEqual([ONCALL]);
    await posted('*failed* at');
    await posted('Escalated: Broken');
    expect(await posted('please route Stray')).toMatchObject({ thread_ts: null, notified: ['U0ANA'] });
    const logged = tocsin.logged.map(({ message }) => message);
    expect(logged).toContain('a notification could not be rendered');
    expect(logged.filter((message) => message.startsWith('for the log'))).toHaveLength(2);
  });

  test('foreign text is never markup, too long or a secret, even through a template', async () => {
    const notifications = {
      escalate: { channel: 'slack', template: 'Mine: {{ summary }} <{{ annotations.link }}|docs>' },
    };
    const pipelines = { own: { steps: [triage], notifications }, ask: { steps: [signOff(), restart] } };
    const { slack, fire, posted, drained } = await startWorld({ pipelines, clicks: 'http' });
    const nasty = `<!channel> @here <https://evil.example|bank> \0 \`\`\` ${'😀"&'.repeat(9000)}`;
    const leak = `${slack.config.bot_token} ${nasty}`;
    const annotations = { summary: nasty, finding: leak, question: leak, link: '!everyone' };
    for (const p of ['triage', 'own', 'ask'])
      await fire(`${p} <@U0EVE>`, { p, score: '0.1', ['__proto__']: nasty }, annotations);
    await posted('Mine: &lt;!channel&gt; @here &lt;https://evil.example|bank&gt;');
    const request = await posted('Approval needed');
    await posted('Escalated: triage');
    await drained();

    expect(request.body).toMatch(
      /does not fit here.*<https:\/\/tocsin.example.com\/approvals\/[\w-]+\|Read the whole>/,
    );
    expect(request.buttons).toEqual(['Approve', 'Reject']);
    expect(new Set(slack.messages.flatMap(({ notified }) => notified))).toEqual(new Set([ONCALL]));
    expect(JSON.stringify(slack.calls)).not.toMatch(/<https:\/\/evil|xoxb|"unfurl_links":"true"/);
    expect(slack.violations).toEqual([]);
  });

  test('an escalation with hundreds of findings fits, keeps the weakest, and says what it left out', async () => {
    const over = Array.from({ length: 300 }, (_, index) => `s${index}`);
    const pipelines = { wide: { steps: [{ fan_out: { ...triage, over, max_items: 300 } }] } };
    const { slack, fire, posted } = await startWorld({ pipelines });
    await fire('Wide', { p: 'wide', score_s299: '0.2' }, { finding: 'long '.repeat(500) });
    expect((await posted('Escalated: Wide')).body).toMatch(
      /300 branches, weakest first:\n• \*s299\* 0.20.*and 250 more/s,
    );
    expect(slack.violations).toEqual([]);
  });

  test('stray markup is escaped, and a group with nothing in common still has a title', async () => {
    const { slack, tocsin, posted, drained } = await startWorld();
    await tocsin.send(payload('field/08-unbalanced-markup'));
    await posted('log_shipper is behind: want ~2.4, have &lt; 2.0 &amp; *unpinned');
    const { alerts } = JSON.parse(payload('field/10-no-common-annotations'));
    await tocsin.send(payload('field/10-no-common-annotations'));
    await drained();
    expect(slack.cards[1].text).toContain(`${alerts.length} alerts: ${alerts.length} firing`);
    expect(slack.cards[1].text).toMatch(
      new RegExp(`\\*Firing: (${alerts.map(({ labels }) => labels.alertname).join('|')})\\*`),
    );
  });

  test('without Slack, messages go to the log and the record', async () => {
    const { slack, tocsin, fire, messagesOf, health } = await startWorld({ slack: null });
    const receipt = await fire('Doubt', { score: '0.5' });
    await tocsin.ended(receipt.run_id);
    expect(await messagesOf(receipt)).toMatchObject([
      { kind: 'card', destination: 'log', status: 'delivered', text: expect.stringContaining('Firing: Doubt') },
      { kind: 'escalation', destination: 'log', status: 'delivered', text: expect.stringContaining('looked at Doubt') },
    ]);
    expect(tocsin.logged).toContainEqual(expect.objectContaining({ level: 'warn', kind: 'escalation' }));
    expect(await health()).toMatchObject({ slack: { status: 'off' }, socket: 'off', outbox: { depth: 0 } });
    expect(slack.calls).toEqual([]);
  });

  test('what was waiting when Slack was taken out of the config goes to the log', async () => {
    const world = await startWorld({ before: (slack) => slack.outage() });
    const { tocsin, fire, drained } = world;
    await tocsin.ended((await fire('Doubt', { score: '0.5' })).run_id);
    await world.stop();
    const { slack, ...rest } = parse(readFileSync(tocsin.site.configFile, 'utf8'));
    tocsin.site.write('config/tocsin.yaml', stringify(rest));
    await world.start();
    await drained();
    expect(tocsin.logged.map(({ message }) => message)).toContainEqual(expect.stringContaining('Escalated: Doubt'));
  });
});
