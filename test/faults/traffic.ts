// The senders and the people on call. Each goes on until tocsin has answered, and notes what it was told.
import { setTimeout as delay } from 'node:timers/promises';
import { SENDER_TOKEN } from '../support/client.js';
import { Case, PODS } from './cases.js';
import { deckOf, diceFor } from './dice.js';
import { APPROVER } from './world.js';

const KINDS = deckOf({ look: 16, fix: 16, share: 1, ask: 3, doubt: 2, unmatched: 1 });
const VERDICTS = deckOf({ approve: 4, reject: 1, resolve: 1 });
/** How many cases of the kind `share` come at once, all about one service. */
const SHARERS = 3;
const PATIENCE_MS = 2000;
/** Past this many unanswered requests no case begins, or a slow machine would never get ahead of the retries. */
const MOST_UNDER_WAY = 60;

export class Traffic {
  underWay = 0;
  private readonly sent = new Map();
  private readonly asked = new Set();

  constructor(world, record, over) {
    Object.assign(this, { world, record, over, dice: diceFor(record.seed, 'traffic') });
  }

  newCase(dice, traits) {
    const each = new Case(this.record.cases.size + 1, dice, traits);
    this.record.cases.set(each.name, each);
    return each;
  }

  async sendCases(perSecond, isEnough) {
    const dice = diceFor(this.record.seed, 'cases');
    const [kinds, verdicts] = [dice.deal(KINDS), dice.deal(VERDICTS)];
    for (let number = 1; !isEnough(); number++) {
      const kind = kinds.next().value;
      const verdict = kind === 'ask' ? verdicts.next().value : null;
      const traits = { kind, verdict, labels: { service: `service-${number}` } };
      const cases = Array.from({ length: kind === 'share' ? SHARERS : 1 }, () => this.newCase(dice, traits));
      for (const each of cases) this.sent.set(each, this.track(this.fire(each, PODS)));
      if (number % 20 === 0) this.track(this.sendWithoutToken(cases[0]));
      await delay(1000 / perSecond);
      await this.room();
    }
  }

  async room() {
    while (this.underWay >= MOST_UNDER_WAY && !this.over.aborted) await delay(100);
  }

  /** People learn of a request from Slack alone. */
  async answerRequests() {
    while (!this.over.aborted) {
      for (const message of this.world.slack.messages) {
        if (this.asked.has(message) || !message.buttons.includes('Approve')) continue;
        this.asked.add(message);
        const [, name, pod] = /Restart (Case\d+) (pod-\d)/.exec(message.body);
        this.track(this.answer(message, this.record.cases.get(name), pod));
      }
      await delay(200);
    }
  }

  /** Changes what is true of these alerts, which Alertmanager's API shows at once. No body says so yet. */
  become(each, pods, state) {
    const { fire, suppress, end } = this.world.alertmanager;
    for (const pod of pods) {
      each.states.set(pod, state);
      if (each.isOwn) ({ firing: fire, silenced: suppress, ended: end })[state](each.labelsOf(pod));
    }
    if (each.podsThatAre('firing', 'silenced').length === 0) each.overAt ??= performance.now();
  }

  fire(each, pods) {
    this.become(each, pods, 'firing');
    return Promise.all(Array.from({ length: each.hasTwin ? 2 : 1 }, () => this.deliver(each, each.body())));
  }

  async resolve(each, pods) {
    this.become(each, pods, 'ended');
    await this.deliver(each, each.body(pods));
    for (const pod of pods) each.ends.set(pod, { at: performance.now(), byResolve: true });
  }

  endUnseen(each, pods) {
    this.become(each, pods, 'ended');
    for (const pod of pods) each.ends.set(pod, { at: performance.now(), byResolve: false });
  }

  /** From a twin, which has an address of its own. Each try may be taken for news. */
  async deliverLate(each, body) {
    await this.deliver(each, body, 'http://twin.invalid', () => (each.mostRuns += body.status === 'firing' ? 1 : 0));
    return !this.over.aborted;
  }

  deliver(each, body, externalURL = this.addressOf(each), onTry = () => undefined) {
    return this.insist(async (replica) => {
      onTry();
      const reply = await replica.post('/webhook', { ...body, externalURL }, SENDER_TOKEN);
      this.record.count(`webhooks answered ${reply.status}`);
      if (reply.status === 202) each.receipts.push(...reply.body.incidents);
      else if (reply.status !== 503) this.record.oddities.push(`${each.name} was answered ${reply.status}`);
      return reply.status === 202;
    });
  }

  private addressOf({ isOwn }) {
    return isOwn ? this.world.alertmanager.url : 'http://elsewhere.invalid';
  }

  track(work) {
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

  private sendWithoutToken(each) {
    return this.insist(async (replica) => {
      const { status } = await replica.request('POST', '/webhook', { body: each.body() });
      return this.record.strangers.push(status);
    });
  }

  private async answer(message, each, pod) {
    const buttons = { approve: message.actions[0], reject: message.actions[1] };
    const click = async (replica, decision, user) => {
      const url = `${replica.url}/slack/events`;
      const answer = await this.world.slack.click(message, buttons[decision], user, { url });
      each.answers.push(answer);
      return !answer.includes('try again');
    };
    const call = async (replica, decision) => {
      const { status, body } = await replica.post(`/api/approvals/${buttons.approve.value}`, { decision });
      each.answers.push(`${status} ${body.error ?? body.status}`);
      return status !== 503;
    };
    await each.pause(pod);
    if (each.verdict === 'reject') await this.insist((replica) => click(replica, 'approve', 'U0NOBODY'));
    if (each.verdict === 'resolve') {
      // Its firing body is not to come late.
      await this.sent.get(each);
      await this.resolve(each, PODS);
    }
    const decision = each.verdict === 'reject' ? 'reject' : 'approve';
    if (decision === 'approve' && !each.approvedAt.has(pod)) each.approvedAt.set(pod, performance.now());
    const decide = this.dice.pick([click, call]);
    await this.insist((replica) => decide(replica, decision, APPROVER));
  }
}
