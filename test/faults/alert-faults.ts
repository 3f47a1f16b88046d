// Bodies that come late or never. Each fault has a case of its own, whose run is held short of its side effect meanwhile.
import { PODS } from './cases.js';
import { comesTrue } from './waits.js';

const REACHED_WITHIN_MS = 60_000;

export function alertFaults({ traffic }, dice) {
  const otherThan = (pod) => PODS.filter((other) => other !== pod);

  /** `play` gets the case, and a function that waits for its run and gives the pod that it is about, if it comes. */
  const story = (traits, play) => async (fault) => {
    const each = traffic.newCase(dice, { kind: 'fix', fault, ...traits() });
    let lead, release;
    each.hold = { reached: (pod) => (lead ??= pod), released: new Promise((resolve) => (release = resolve)) };
    const begin = async (pods = PODS) => {
      await traffic.fire(each, pods);
      await comesTrue(() => lead, REACHED_WITHIN_MS);
      return lead;
    };
    return traffic.track(play(each, begin).finally(release));
  };
  const anySender = () => ({});
  const ownSender = () => ({ isOwn: true, kind: dice.chance(0.25) ? 'ask' : 'fix' });

  return {
    'late firing body': story(anySender, async (each, begin) => {
      const lead = await begin();
      const late = each.body();
      await traffic.resolve(each, lead && dice.chance(0.5) ? [lead] : PODS);
      return traffic.deliverLate(each, late);
    }),
    'resolve before its firing body': story(anySender, async (each) => {
      traffic.become(each, PODS, 'firing');
      const late = each.body();
      await traffic.resolve(each, PODS);
      return traffic.deliverLate(each, late);
    }),
    'late partial resolve': story(anySender, async (each, begin) => {
      const [last, ...first] = PODS;
      await begin(first);
      const late = each.body(first, []);
      traffic.become(each, [last], 'firing');
      each.mostRuns++;
      await traffic.resolve(each, first);
      return traffic.deliverLate(each, late);
    }),
    'fired again with its old start': story(anySender, async (each, begin) => {
      await begin();
      await traffic.resolve(each, PODS);
      each.ends.clear();
      each.mostRuns++;
      await traffic.fire(each, PODS);
      return true;
    }),
    'silenced, and the rest resolved': story(ownSender, async (each, begin) => {
      const lead = (await begin()) ?? PODS[0];
      traffic.become(each, [lead], 'silenced');
      await traffic.resolve(each, otherThan(lead));
      return true;
    }),
    'silenced, and ended with no resolve': story(ownSender, async (each, begin) => {
      const lead = await begin();
      if (!lead) return false;
      // A group that is silenced whole sends nothing at all.
      const silenced = dice.pick([[lead], PODS]);
      traffic.become(each, silenced, 'silenced');
      if (silenced !== PODS) await traffic.deliver(each, each.body());
      traffic.endUnseen(each, silenced);
      return true;
    }),
  };
}
