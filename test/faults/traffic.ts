// The sender and the people on call. Each goes on until tocsin has answered, and notes what it was told.
import { setTimeout as delay } from 'node:timers/promises';
import { firing, group, resolved } from '../support/alerts.js';
import { SENDER_TOKEN } from '../support/client.js';
import { deckOf, diceFor } from './dice.js';
import { APPROVER, TEAMS } from './world.js';

export const ALERTS_A_CASE = 5;
const KINDS = deckOf({ look: 18, fix: 16, ask: 3, doubt: 2, unmatched: 1 });
const VERDICTS = deckOf({ approve: 4, reject: 1, resolve: 1 });
const PATIENCE_MS = 2000;

/** One group of alerts, which should become one incident. */
function newCase(number, kind, dice, verdicts) {
  const labels = {
    alertname: `Case${number}`,
    kind,
    team: dice.pick(TEAMS),
    severity: dice.pick(['critical', 'warning']),
  };
  const verdict = kind === 'ask' ? verdicts.next().value : null;
  const seen = { receipts: [], bases: new Set(), restartedAt: [], approvedAt: null, resolvedAt: null, again: null };
  return { name: labels.alertname, kind, labels, verdict, hasTwin: dice.chance(0.3), ...seen };
}

export function bodyOf({ name, labels }, state = firing) {
  return group(
    name,
    Array.from({ length: ALERTS_A_CASE }, (_, pod) => state({ ...labels, pod: `pod-${pod}` })),
  );
}

export class Traffic {
  underWay = 0;
  private readonly sent = new Map();
  private readonly asked = new Set();

  constructor(world, record, over) {
    Object.assign(this, { world, record, over, dice: diceFor(record.seed, 'traffic') });
  }

  async sendCases(perSecond, isEnough) {
    const dice = diceFor(this.record.seed, 'cases');
    const [kinds, verdicts] = [dice.deal(KINDS), dice.deal(VERDICTS)];
    const began = performance.now();
    for (let number = 1; !isEnough(); number++) {
      const each = newCase(number, kinds.next().value, dice, verdicts);
      this.record.cases.set(each.name, each);
      const sendings = Array.from({ length: each.hasTwin ? 2 : 1 }, () => this.deliver(each, bodyOf(each)));
      this.sent.set(each.name, this.track(Promise.all(sendings)));
      if (number % 20 === 0) this.track(this.sendWithoutToken(each));
      await delay(Math.max(0, began + (number * 1000) / perSecond - performance.now()));
    }
  }

  /** People learn of a request from Slack alone. */
  async answerRequests() {
    while (!this.over.aborted) {
      for (const message of this.world.slack.messages) {
        if (this.asked.has(message) || !message.buttons.includes('Approve')) continue;
        this.asked.add(message);
        this.track(this.answer(message, this.record.cases.get(/Case\d+/.exec(message.body)[0])));
      }
      await delay(200);
    }
  }

  private track(work) {
    this.underWay++;
    return work.finally(() => this.underWay--);
  }

  /** Asks one replica after another, without waiting long for a silent one. Resolves when all have hung up. */
  private async insist(ask) {
    const tries = [];
    let done = false;
    while (!done && !this.over.aborted) {
      const attempt = ask(this.dice.pick(this.world.replicas)).then(
        (isAnswered) => (done ||= isAnswered),
        () => this.record.count('requests that got no answer'),
      );
      tries.push(attempt);
      await Promise.race([attempt, delay(PATIENCE_MS)]);
      if (!done) await delay(300);
    }
    await Promise.all(tries);
  }

  private deliver(each, body) {
    return this.insist(async (replica) => {
      const reply = await replica.post('/webhook', body, SENDER_TOKEN);
      this.record.count(`webhooks answered ${reply.status}`);
      if (reply.status === 202) each.receipts.push(...reply.body.incidents);
      else if (reply.status !== 503) this.record.oddities.push(`${each.name} was answered ${reply.status}`);
      return reply.status === 202;
    });
  }

  private sendWithoutToken(each) {
    return this.insist(async (replica) => {
      const { status } = await replica.request('POST', '/webhook', { body: bodyOf(each) });
      return this.record.strangers.push(status);
    });
  }

  private async answer(message, each) {
    const buttons = { approve: message.actions[0], reject: message.actions[1] };
    const click = async (replica, decision, user) => {
      const url = `${replica.url}/slack/events`;
      return !(await this.world.slack.click(message, buttons[decision], user, { url })).includes('try again');
    };
    const call = async (replica, decision) =>
      (await replica.post(`/api/approvals/${buttons.approve.value}`, { decision })).status !== 503;
    if (each.verdict === 'reject') await this.insist((replica) => click(replica, 'approve', 'U0NOBODY'));
    if (each.verdict === 'resolve') {
      // A firing body that is still on its way would rightly reopen it.
      await this.sent.get(each.name);
      await this.deliver(each, bodyOf(each, resolved));
      each.resolvedAt = performance.now();
    }
    const decision = each.verdict === 'reject' ? 'reject' : 'approve';
    if (decision === 'approve') each.approvedAt ??= performance.now();
    const decide = this.dice.pick([click, call]);
    await this.insist((replica) => decide(replica, decision, APPROVER));
  }
}
