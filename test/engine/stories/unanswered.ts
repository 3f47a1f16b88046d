import { describe, expect, test } from '@jest/globals';
import { action, agent, APPROVED, failure, human, play, sure, tool, World } from '../world.js';

const look = agent('look', { on_error: 'continue' });
const fix = action('fix');
const escalateIf = (when) => ({ end: { status: 'escalated', when } });
const playWith = (steps, answer) =>
  play([look, ...steps], { answers: { look: answer, fix: 'done' }, decide: { ask: APPROVED } });
const sent = (run) => run.called.filter((step) => step.endsWith('fix'));

describe('a field that an agent did not give', () => {
  describe.each([
    ['a when', [{ ...fix, when: 'not steps.look.risky' }]],
    ['a comparison', [{ ...fix, when: "steps.look.risky != 'very'" }]],
    ['a get', [{ ...fix, when: "not steps.look.get('risky')" }]],
    ['a step that is named by a value', [{ ...fix, when: "not steps['lo' ~ 'ok'].risky" }]],
    ['previous_output', [{ ...fix, when: 'not previous_output.risky' }]],
    ['previous_output past an end', [escalateIf('false'), { ...fix, when: 'not previous_output.risky' }]],
    ['the when of a group', [{ parallel: { name: 'g', when: 'not steps.look.risky', steps: [fix] } }]],
    ['an else', [{ if: { condition: 'steps.look.risky', then: [tool('read')], else: [fix] } }]],
    ['a default', [{ route: { on: 'steps.look.risky', cases: { very: [tool('read')] }, default: [fix] } }]],
    ['an end', [escalateIf('steps.look.risky'), fix]],
    ['an if around an end', [{ if: { condition: 'steps.look.risky', then: [{ end: { status: 'stopped' } }] } }, fix]],
    ['an until', [{ repeat: { until: 'not steps.look.risky', steps: [tool('read')] } }, fix]],
  ])('in %s', (_, steps) => {
    test.each([
      ['left it out', sure(0.9)],
      ['gave null', sure(0.9, { risky: null })],
      ['failed', failure()],
    ])('sends nothing unapproved if the agent %s', async (_, answer) => {
      const run = await playWith(steps, answer);
      expect(sent(run)).toEqual([]);
      expect(run.ended_by).toMatchObject({
        action: 'escalate',
        reason: expect.stringMatching(/^"look" gave no "risky" .* so "fix" was not sent$/),
      });
    });

    test('acts once the agent gives it', async () => {
      expect(sent(await playWith(steps, sure(0.9, { risky: false })))).toEqual(['fix']);
    });
  });

  test('is missed in an item of its list too', async () => {
    const steps = [{ loop: { name: 'each', over: 'steps.look.pods', steps: [{ ...fix, when: 'not item.risky' }] } }];
    const pods = [{ name: 'a', risky: false }, { name: 'b' }];
    const run = await playWith(steps, sure(0.9, { pods }));
    expect([run.status, sent(run)]).toEqual(['escalated', ['each/0/fix']]);
  });

  const each = (over, keys = {}) => ({ loop: { name: 'each', over, steps: [{ ...fix, ...keys }] } });
  const fixIf = (when) => ({ ...fix, when });
  const pods = [{ name: 'a', risky: false, safe: true }, { name: 'b' }];

  test.each([
    [fixIf("not steps.look.pods | selectattr('risky') | list"), { pods }],
    [fixIf("not steps.look.pods | selectattr('risky') | list"), { pods: ['a'] }],
    [fixIf("steps.look.pods | rejectattr('risky', 'eq', true) | list"), { pods: [{ risky: null }] }],
    [fixIf("true not in steps.look.pods | map(attribute='risky')"), { pods }],
    [fixIf("steps.look.pods | map(attribute='safe') | list | select | list"), { pods: [{ safe: 'n/a' }, { safe: 0 }] }],
    [fixIf('not steps.look.risk.high'), { risk: 'low' }],
    [fixIf('not steps.look.risky | default(true)'), { risky: null }],
    [fixIf("steps.look.risky != true and summary | regex_search('x') is none"), { risky: null }],
    [fixIf('not steps.look.a | default(false) and not steps.look.b'), {}],
    [fixIf('steps.look.safe | default(false)'), { safe: 'unknown' }],
    [fixIf("steps.look.get('safe', false) | lower"), { safe: 'Maybe' }],
    [escalateIf('not steps.look.safe'), { safe: 'unknown' }],
    [human('ask', { when: 'steps.look.risky' }), { risky: null }],
    [human('ask', { when: 'not steps.look.safe' }), { safe: 'unknown' }],
    [each("steps.look.pods | rejectattr('risky') | list"), { pods }],
    [each("steps.look.pods | selectattr('safe') | list"), { pods: [{ safe: 'maybe' }, { safe: false }] }],
    [each('[{% for pod in steps.look.pods if not pod.risky %}1,{% endfor %}]'), { pods }],
    [each('steps.look.flags', { when: 'item' }), { flags: ['unknown'] }],
    [
      { loop: { over: 'steps.look.apps', as: 'app', steps: [each('app.pods', { when: 'not item.risky' })] } },
      { apps: [{ pods: [{}] }] },
    ],
  ])('sends nothing unapproved after %j of %j', async (entry, fields) => {
    const run = await playWith(entry.name === 'fix' || entry.loop ? [entry] : [entry, fix], sure(0.9, fields));
    expect([sent(run), run.ended_by?.reason]).toEqual([[], expect.stringMatching(/^"look" gave no .* was not sent$/)]);
  });

  test.each(['unknown', ' N/A', 'maybe.', 'Not sure', 'none', '?', 'No, it holds data', 'unclear - no logs'])(
    'is also one that says %j where yes or no is due',
    async (safe) => {
      const run = await playWith([fixIf('steps.look.safe')], sure(0.9, { safe }));
      expect([sent(run), run.ended_by?.reason]).toEqual([[], expect.stringContaining('no clear yes or no as "safe"')]);
    },
  );

  test.each([
    ['left it out', sure(0.9)],
    ['failed', failure()],
  ])("is missed in a group's branches if one %s", async (_, answer) => {
    const group = { parallel: { name: 'g', on_failure: 'partial_ok', steps: [agent('a'), agent('b')] } };
    const run = await play([group, fixIf("not steps.g.branches | selectattr('output.risky') | list")], {
      answers: { a: sure(0.9, { risky: false }), b: answer },
    });
    expect([sent(run), run.ended_by?.reason]).toEqual([[], expect.stringMatching(/^"g" gave no "risky"/)]);
  });

  test("is missed in an item's step that is read from outside", async () => {
    const steps = [{ loop: { name: 'each', over: [1], steps: [agent('a')] } }, fixIf("not steps['each/0/a'].risky")];
    expect((await play(steps)).ended_by?.reason).toMatch(/gave no "risky"/);
  });

  test.each([
    [fixIf('steps.look.service'), { service: 'unknown-sender' }],
    [fixIf('steps.look.cause'), { cause: 'No space left on device' }],
    [fixIf("steps.look.cause == 'unknown'"), { cause: 'unknown' }],
    [fixIf('steps.look.cause | length > 0'), { cause: 'unknown' }],
    [{ route: { on: 'steps.look.cause', cases: { unknown: [fix] } } }, { cause: 'unknown' }],
    [fixIf('not steps.look.risky | default(false)'), { risky: null }],
    [fixIf("steps.look.mode | default('soft', true) == 'soft'"), { mode: null }],
    [fixIf("not steps.look.get('risky', false)"), {}],
    [fixIf("not steps.look.get('risky', false)"), { risky: null }],
    [fixIf("steps.look.owner is none and summary | regex_search('x') is none"), { owner: null }],
    [fixIf("steps.look.get('owner') == none"), {}],
    [fixIf("steps.look.safe and labels.tier != 'db'"), { safe: true }],
    [fixIf("true not in steps.look.pods | map(attribute='risky', default=false)"), { pods }],
    [fixIf("not steps.look.pods | selectattr('risky', 'defined') | selectattr('risky') | list"), { pods }],
    [each("steps.look.pods | selectattr('safe') | list"), { pods }],
    [
      each("alerts | selectattr('labels.service', 'in', steps.look.apps) | list", { when: 'not item.labels.tier' }),
      { apps: ['api'] },
    ],
  ])('is no obstacle to %j of %j', async (entry, fields) => {
    const run = await playWith([entry], sure(0.9, fields));
    expect([run.ended_by, sent(run).length]).toEqual([null, 1]);
  });

  test('is no obstacle if its branch was skipped', async () => {
    const group = { parallel: { name: 'g', steps: [agent('a'), agent('b', { when: 'false' })] } };
    const steps = [group, fixIf("not steps.g.branches | selectattr('output.risky') | list")];
    expect(sent(await play(steps, { answers: { a: sure(0.9, { risky: false }) } }))).toEqual(['fix']);
  });

  test('is told before anybody is asked to confirm', async () => {
    const asked = [];
    const world = new World([look, fixIf('not steps.look.risky')]);
    const { status } = await world.run({ confirm: async ({ step }) => (asked.push(step), null) });
    expect([status, asked]).toEqual(['escalated', []]);
  });

  test.each([
    ['a default allows for it', [{ ...fix, when: 'not steps.look.risky | default(false)' }]],
    ['a test allows for it', [escalateIf('steps.look.risky is defined and steps.look.risky'), fix]],
    ['it is never read', [{ ...fix, when: "labels.service == 'api' or not steps.look.risky" }]],
    ['it only skips another action', [action('other', { when: 'steps.look.risky' }), fix]],
    ['it only chooses what to read', [tool('read', { when: 'not steps.look.risky' }), fix]],
    ['somebody approves', [escalateIf('steps.look.risky'), human('ask'), fix]],
    ['its step was skipped', [agent('more', { when: 'false' }), { ...fix, when: 'not steps.more.risky' }]],
    ["it is an API's, which may leave out a false", [tool('read'), { ...fix, when: 'not steps.read.paused' }]],
    [
      "it is an API's, in a group with an agent",
      [tool('read'), { if: { condition: 'true', then: [{ ...fix, when: 'not previous_output.paused' }, agent('b')] } }],
    ],
    ['it is a label', [{ ...fix, when: "labels.tier != 'db'" }]],
  ])('is no obstacle if %s', async (_, steps) => {
    expect(sent(await playWith(steps, sure(0.9)))).toEqual(['fix']);
  });

  test('does not hold back an undo', async () => {
    const steps = [action('drain'), escalateIf('steps.look.risky'), { ...fix, undoes: 'drain' }];
    expect(sent(await playWith(steps, sure(0.9)))).toEqual(['fix']);
  });

  test.each([
    ['a field', 'not steps.look.risky', [sure(0.9)]],
    ['a restated confidence', 'true', ['It is DNS.', sure(0.9)]],
  ])('does not deny, on resuming, what the run has already sent on %s', async (_, when, answers) => {
    // An undo is never held back, so it leaves the journal of a version that had no such check.
    const steps = (keys) => [action('drain'), look, { ...fix, when, ...keys }, human('ask')];
    const before = new World(steps({ undoes: 'drain' }), { answers: { look: answers } });
    await before.park();
    const resumed = new World(steps({}), { decide: { ask: APPROVED } });
    resumed.rows = before.rows;
    const { status, steps: records } = await resumed.run();
    expect([status, records[2].side_effect_outcome, resumed.called]).toEqual(['completed', 'done', []]);
  });
});
