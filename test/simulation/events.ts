// One night: what happens, one seeded event after another.
import { deckOf, diceFor } from '../faults/dice.js';
import { firing, group as body, resolved } from '../support/alerts.js';
import { newGroup } from './world.js';

/** A twin's copy is never further behind than this. */
const MOST_LATE_MS = 40_000;
const ACT_UNASKED = ['unasked', 'undone'];
const STRIDE_MS = 30_000;
const DECK = {
  fire: 9,
  end: 5,
  endWithTwin: 2,
  endBeforeApproval: 1,
  overtaken: 1,
  storm: 1,
  repeat: 1,
  silence: 2,
  answer: 12,
  decide: 6,
  wait: 3,
  crash: 1,
  outage: 1,
};

const iso = (ms) => new Date(ms).toISOString();

export class Night {
  /** Approvals as they were shown to the person who approved them. */
  approved = [];
  /** Runs whose agent answered after a look, and those whose agent had seen nothing. */
  looked = new Set();
  blind = new Set();
  /** Critical alerts that fired for longer than anyone may go untold. */
  longCritical = new Map();
  shown = [];
  counts = {};

  constructor(world, seed) {
    Object.assign(this, world, { dice: diceFor(seed, 'night') });
  }

  async play(length, afterStride) {
    this.afterStride = afterStride;
    const deck = this.dice.deal(deckOf(DECK));
    for (let done = 0; done < length; done++) {
      const { value: event } = deck.next();
      if ((await this[event]()) !== false) this.counts[event] = (this.counts[event] ?? 0) + 1;
      await this.pass(1000);
    }
    await this.pass(1_000_000);
  }

  async fire() {
    const [group, alert] = this.pickAlert((each) => !each.fires);
    if (!alert) return false;
    await this.startFiring(group, alert);
  }

  async end() {
    const [group, alert] = this.pickAlert((each) => each.fires);
    if (!alert) return false;
    await this.stopFiring(group, alert);
  }

  /** One twin is behind: after the resolve, and perhaps another alert's start, its copies arrive. */
  async endWithTwin() {
    const [group, alert] = this.pickAlert((each) => each.fires && !each.isSilenced);
    if (!alert) return false;
    const before = this.bodyOf(group);
    const resolve = await this.stopFiring(group, alert);
    const other = group.alerts.find((each) => !each.fires && each !== alert);
    await this.pass(this.dice.between(1000, MOST_LATE_MS));
    if (other && this.dice.chance(0.5)) {
      await this.startFiring(group, other);
      await this.tocsin.send(resolve);
    } else {
      alert.lastSaid = 'late';
      await this.tocsin.send(before);
    }
  }

  /** A short alert's resolve arrives before its firing body, and the run that this starts goes as far as it can. */
  async overtaken() {
    const [group, alert] = this.pickAlert(({ fires, labels }) => !fires && ACT_UNASKED.includes(labels.alertname));
    if (!alert) return false;
    Object.assign(alert, { fires: true, isSilenced: false, startsAt: this.clock.now() });
    const late = this.bodyOf(group);
    await this.pass(5000);
    await this.stopFiring(group, alert);
    alert.lastSaid = 'late';
    await this.tocsin.send(late);
    await this.pass(330_000);
    await this.answerAll();
  }

  /** Several new groups want an unapproved action at once, some on the same service. */
  async storm() {
    const burst = [0, 1, 2, 3].map((n) => newGroup({ alertname: 'unasked', zone: `storm-${this.groups.length + n}` }));
    for (const group of burst) {
      this.groups.push(Object.assign(group, { isBurst: true }));
      await this.startFiring(group, this.dice.pick(group.alerts));
    }
    await this.answerAll();
    for (const group of burst)
      await this.stopFiring(
        group,
        group.alerts.find(({ fires }) => fires),
      );
  }

  /** The alert that a request is about ends, perhaps under a silence, just before someone approves. */
  async endBeforeApproval() {
    const approval = this.dice.pick(await this.tocsin.all('approvals', 'status=pending'));
    if (!approval) return false;
    const { zone } = (await this.tocsin.get(`/api/incidents/${approval.incident_id}`)).alerts[0].labels;
    const isActedOn = ({ service }) => approval.previews[0].config.url.endsWith(`/${service}`);
    const [group, alert] = this.pickAlert(({ fires, labels }) => fires && labels.zone === zone && isActedOn(labels));
    if (!alert) return false;
    alert.isSilenced ||= this.dice.chance(0.6);
    await this.stopFiring(group, alert);
    await this.settle();
    await this.vote(approval, 'approve');
  }

  async repeat() {
    const [group] = this.pickAlert((each) => each.fires && !each.isSilenced);
    if (!group) return false;
    await this.deliver(group, this.bodyOf(group));
  }

  /** It just goes missing from the bodies, and no resolve will come. */
  async silence() {
    const [group, alert] = this.pickAlert((each) => each.fires && !each.isSilenced);
    if (!alert) return false;
    alert.isSilenced = true;
    this.alertmanager.suppress(alert.labels);
    if (this.dice.chance(0.5)) await this.stopFiring(group, alert);
  }

  answer() {
    const call = this.dice.pick(this.heldCalls().sort((a, b) => a.message.localeCompare(b.message)));
    if (!call) return false;
    const [run] = /[\da-f-]{36}/.exec(call.message);
    const isBlind = this.dice.chance(0.15);
    call.tool('read_logs', {}, isBlind ? 'connection refused' : 'a crash loop', isBlind);
    (isBlind ? this.blind : this.looked).add(run);
    call.released = true;
    call.release({ confidence: 0.9, summary: 'it needs a restart' });
  }

  async decide() {
    const approval = this.dice.pick(await this.tocsin.all('approvals', 'status=pending'));
    if (!approval) return false;
    await this.vote(approval, this.dice.chance(0.85) ? 'approve' : 'reject');
  }

  async vote(approval, decision) {
    this.shown.push(approval);
    const { status } = await this.tocsin.post(`/api/approvals/${approval.id}`, { decision });
    if (status === 200 && decision === 'approve') this.approved.push(approval);
  }

  wait() {
    return this.pass(this.dice.pick([20_000, 90_000, 200_000]));
  }

  /** It comes back, at times with another address for its actions. */
  async crash() {
    await this.tocsin.stop();
    this.env.OPS_URL = this.dice.pick(this.hosts).url;
    await this.tocsin.start();
  }

  outage() {
    this.alertmanager.fault = this.alertmanager.fault || !this.dice.chance(0.5) ? null : { status: 503 };
  }

  async pass(ms) {
    await this.settle();
    for (let left = ms; left > 0; left -= STRIDE_MS) {
      this.clock.advance(Math.min(left, STRIDE_MS));
      await this.settle();
      this.afterStride();
    }
  }

  async answerAll() {
    do await this.settle();
    while (this.answer() !== false);
  }

  startFiring(group, alert) {
    Object.assign(alert, { fires: true, isSilenced: false, startsAt: this.clock.now() });
    this.alertmanager.fire(alert.labels);
    return this.deliver(group, this.bodyOf(group));
  }

  async stopFiring(group, alert) {
    alert.fires = false;
    this.alertmanager.end(alert.labels);
    if (alert.isSilenced) return null;
    const resolve = this.bodyOf(group, alert);
    await this.deliver(group, resolve);
    return resolve;
  }

  bodyOf({ zone, alerts }, ended = undefined) {
    const listed = alerts
      .filter(({ fires, isSilenced }) => fires && !isSilenced)
      .map(({ labels, startsAt }) => firing(labels, { startsAt: iso(startsAt) }));
    if (ended) listed.push(resolved(ended.labels, { startsAt: iso(ended.startsAt), endsAt: iso(this.clock.now()) }));
    return body(zone, listed, { externalURL: this.alertmanager.url });
  }

  deliver(group, sent) {
    for (const alert of group.alerts) {
      const status = sent.alerts.find(({ labels }) => labels === alert.labels)?.status;
      alert.lastSaid = status ?? (alert.lastSaid === 'firing' ? 'missing' : alert.lastSaid);
    }
    return this.tocsin.send(sent);
  }

  pickAlert(fits) {
    const all = this.groups
      .filter(({ isBurst }) => !isBurst)
      .flatMap((group) => group.alerts.filter(fits).map((alert) => [group, alert]));
    return this.dice.pick(all) ?? [];
  }
}
