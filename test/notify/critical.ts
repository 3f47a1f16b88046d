import { describe, expect, test } from '@jest/globals';
import { startAlertmanager } from '../support/alertmanager.js';
import { firing, group } from '../support/alerts.js';
import { startTarget } from '../support/target.js';
import { ONCALL, signOff, startWorld, triage } from './world.js';

const MINUTE = 60_000;
const critical = (more = {}) => ({ severity: 'critical', ...more });
const OVERDUE = /Escalated: (\w+)\*\nIt still fires/;

async function start(settings = {}) {
  const world = await startWorld(settings);
  const overdue = () => world.slack.findAll(OVERDUE).filter(({ thread_ts }) => thread_ts);
  return {
    ...world,
    overdue,
    escalated: () => overdue().map(({ body }) => OVERDUE.exec(body)[1]),
    /** Lets the time pass, and then a few sweeps and all that they have to send. */
    async wait(minutes) {
      await world.drained();
      world.clock.advance(minutes * MINUTE);
      await world.pass(3000);
      await world.drained();
    },
  };
}

describe('escalate_critical_after_seconds', () => {
  test('a critical incident escalates once, however quietly its run ended', async () => {
    const pipelines = {
      stopped: { steps: [{ end: { status: 'stopped' } }] },
      aborted: { steps: [{ end: { status: 'aborted' } }] },
      tolerant: { steps: [{ ...triage, on_error: 'continue' }] },
      quiet: { slack: { quiet: true }, steps: [triage] },
    };
    const notifications = { escalate: { channel: 'webhook', config: { url: '${TARGET_URL}' } } };
    const { target, fire, wait, overdue, escalated } = await start({ pipelines, config: { notifications } });
    const names = ['aborted', 'none', 'quiet', 'stopped', 'tolerant', 'triage'];
    for (const p of names) await fire(p, critical({ p, ...(p === 'tolerant' && { score: 'error' }) }));
    await wait(13);
    expect(escalated()).toEqual([]);
    await wait(2);
    await wait(60);

    expect(escalated().sort()).toEqual(names);
    expect(overdue()).toMatchObject(names.map(() => ({ notified: [ONCALL], broadcast: true })));
    const reasons = target.requests.map(({ body }) => JSON.parse(body).reason).join('\n');
    expect(target.requests).toHaveLength(names.length);
    expect(reasons).toContain('Its run ended as completed: looked at quiet');
    expect(reasons).toContain('No pipeline matched');
  });

  test('not if people were called, it is acknowledged, over, in shadow, started by hand or less severe', async () => {
    const pipelines = {
      ask: { steps: [signOff()] },
      shadow: { mode: 'shadow', steps: [triage] },
      own: { escalate_after_seconds: 900, steps: [triage] },
    };
    const { tocsin, fire, resolve, wait, escalated } = await start({ pipelines });
    await fire('Doubted', critical({ score: '0.3' }));
    await fire('Failed', critical({ score: 'error' }));
    for (const p of Object.keys(pipelines)) await fire(p, critical({ p }));
    await fire('Lesser', { severity: 'error' });
    await tocsin.post(`/api/incidents/${(await fire('Seen', critical())).id}/acknowledge`);
    await tocsin.post('/api/runs', { pipeline: 'triage', labels: critical({ alertname: 'ByHand' }) });
    await fire('Over', critical());
    await resolve('Over', critical());
    await tocsin.pendingApprovals();
    await wait(16);
    await wait(16);
    expect(escalated()).toEqual(['own']);
  });

  test('0 turns it off', async () => {
    const { fire, wait, escalated } = await start({ config: { incidents: { escalate_critical_after_seconds: 0 } } });
    await fire('Off', critical());
    await wait(120);
    expect(escalated()).toEqual([]);
  });

  test('it counts anew from a reopening or a rise, whatever was said before, and not from a repeat', async () => {
    const { tocsin, fire, resolve, wait, escalated } = await start();
    const mild = firing({ alertname: 'Mild', p: 'triage', severity: 'warning', score: '0.3' });
    await tocsin.send(group('rises', [mild]));
    await fire('Back', critical());
    await wait(16);
    expect(escalated()).toEqual(['Back']);

    await resolve('Back', critical());
    await fire('Back', critical());
    const grave = firing(critical({ alertname: 'Grave', p: 'triage' }));
    await tocsin.send(group('rises', [mild, grave]));
    await wait(13);
    expect(escalated()).toEqual(['Back']);
    await tocsin.send(group('rises', [mild, grave]));
    await wait(2);
    expect(escalated().sort()).toEqual(['Back', 'Back', 'Grave']);
  });

  test.each([
    ['nobody to name and no pager', { slack: { mention: [] } }, {}, ['channel']],
    ["a pipeline's empty list", {}, { slack: { mention: [] } }, [ONCALL]],
    [
      'a pager',
      { slack: { mention: [] }, notifications: { escalate: { channel: 'webhook', config: { url: '${TARGET_URL}' } } } },
      {},
      [],
    ],
  ])('with %s, it still reaches someone', async (_, config, settings, notified) => {
    const { slack, target, fire, wait } = await start({
      config,
      pipelines: { triage: { ...settings, steps: [triage] } },
    });
    await fire('Alone', critical());
    await wait(16);
    expect(slack.messages.flatMap((message) => message.notified)).toEqual(notified);
    expect(target.requests).toHaveLength(1 - notified.length);
  });

  test.each([
    ['', ['channel']],
    ['storage', ['channel']],
    ['U0ANA', ['U0ANA']],
  ])('a template that mentions the owner "%s" counts as a call only if that is an id', async (owner, notified) => {
    const notifications = { escalate: { channel: 'slack', template: "<@{{ labels.owner or '' }}> {{ reason }}" } };
    const { slack, fire, posted, wait } = await start({ config: { slack: { mention: [] }, notifications } });
    await fire('Owned', critical({ owner, score: '0.3' }));
    await posted('is below');
    await wait(16);
    expect(slack.messages.flatMap((message) => message.notified)).toEqual(notified);
  });

  test('a silence, by the button or in Alertmanager, holds it until the alert is known to fire again', async () => {
    const alertmanager = await startAlertmanager();
    try {
      const config = { alertmanager: { url: alertmanager.url }, approvals: { approvers: ['U0ANA'] } };
      const { slack, fire, posted, wait, eventually, escalated } = await start({ config, clicks: 'http' });
      const labelsOf = (alertname) => critical({ alertname, p: 'triage' });
      for (const name of ['Clicked', 'Lifted', 'Ended', 'Loud']) {
        alertmanager.fire(labelsOf(name));
        await fire(name, critical());
      }
      await slack.click(await posted('Firing: Clicked'), 'Silence', 'U0ANA');
      for (const name of ['Lifted', 'Ended']) alertmanager.suppress(labelsOf(name));
      await wait(16);
      await eventually('the one that is not silenced', () => escalated().length > 0);
      await wait(0);
      expect(escalated()).toEqual(['Loud']);

      alertmanager.fire(labelsOf('Lifted'));
      alertmanager.end(labelsOf('Ended'));
      await wait(16);
      await eventually('the lifted one', () => escalated().length > 1);
      await wait(0);
      expect(escalated()).toEqual(['Loud', 'Lifted']);

      await wait(45);
      await eventually("the button's silence to end", () => escalated().length > 2);
      alertmanager.fault = { status: 500 };
      await fire('Blind', critical());
      await wait(16);
      await eventually('the one that Alertmanager cannot speak for', () => escalated().length > 3);
      expect(escalated()).toEqual(['Loud', 'Lifted', 'Clicked', 'Blind']);
    } finally {
      await alertmanager.close();
    }
  });
});

test('a page that the pager has not taken for five minutes calls people in Slack, once', async () => {
  const pager = await startTarget(() => ({ status: 503 }));
  try {
    const notifications = { escalate: { channel: 'webhook', config: { url: pager.url } } };
    const config = { notifications, slack: { mention: [] } };
    const { tocsin, slack, clock, fire, posted, pass } = await start({ config });
    await fire('Unheard', critical({ score: '0.1' }));
    const { id } = await fire('Seen', critical({ score: '0.1' }));
    await posted('Escalated: Unheard');
    await posted('Escalated: Seen');
    await tocsin.post(`/api/incidents/${id}/acknowledge`);
    clock.advance(5 * MINUTE);
    await posted(/not delivered: Unheard[^]*will still be tried/);
    clock.advance(6 * MINUTE);
    await pass(5000);
    expect(slack.messages.flatMap(({ notified }) => notified).filter((whom) => /channel/.test(whom))).toHaveLength(1);
    expect(slack.find('not delivered: Seen')).toBeUndefined();
  } finally {
    await pager.close();
  }
});
