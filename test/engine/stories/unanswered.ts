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
    ['previous_output', [{ ...fix, when: 'not previous_output.risky' }]],
    ['the when of a group', [{ parallel: { name: 'g', when: 'not steps.look.risky', steps: [fix] } }]],
    ['an else', [{ if: { condition: 'steps.look.risky', then: [tool('read')], else: [fix] } }]],
    ['a default', [{ route: { on: 'steps.look.risky', cases: { very: [tool('read')] }, default: [fix] } }]],
    ['an end', [escalateIf('steps.look.risky'), fix]],
    ['an if around an end', [{ if: { condition: 'steps.look.risky', then: [{ end: { status: 'stopped' } }] } }, fix]],
    ['an until', [{ repeat: { until: 'not steps.look.risky', steps: [tool('read')] } }, fix]],
  ])('in %s', (_, steps) => {
    test.each([
      ['left it out', sure(0.9)],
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

  test.each([
    ['a default allows for it', [{ ...fix, when: 'not steps.look.risky | default(false)' }]],
    ['a test allows for it', [escalateIf('steps.look.risky is defined and steps.look.risky'), fix]],
    ['it is never read', [{ ...fix, when: "labels.service == 'api' or not steps.look.risky" }]],
    ['it only skips another action', [action('other', { when: 'steps.look.risky' }), fix]],
    ['it only chooses what to read', [tool('read', { when: 'not steps.look.risky' }), fix]],
    ['somebody approves', [escalateIf('steps.look.risky'), human('ask'), fix]],
    ['its step was skipped', [agent('more', { when: 'false' }), { ...fix, when: 'not steps.more.risky' }]],
    ["it is an API's, which may leave out a false", [tool('read'), { ...fix, when: 'not steps.read.paused' }]],
    ['it is a label', [{ ...fix, when: "labels.tier != 'db'" }]],
  ])('is no obstacle if %s', async (_, steps) => {
    expect(sent(await playWith(steps, sure(0.9)))).toEqual(['fix']);
  });

  test('does not hold back an undo', async () => {
    const steps = [action('drain'), escalateIf('steps.look.risky'), { ...fix, undoes: 'drain' }];
    expect(sent(await playWith(steps, sure(0.9)))).toEqual(['fix']);
  });

  test('does not deny, on resuming, what the run has already sent', async () => {
    const steps = (when) => [look, { ...fix, when }, human('ask')];
    const before = new World(steps('true'));
    await before.park();
    const resumed = new World(steps('not steps.look.risky'), { decide: { ask: APPROVED } });
    resumed.rows = before.rows;
    const { status, steps: records } = await resumed.run();
    expect([status, records[1].side_effect_outcome, resumed.called]).toEqual(['completed', 'done', []]);
  });
});
