import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { pipelines, RandomWorld } from '../random-pipeline.js';
import { action, agent, APPROVED, human, play, sure, tool, World } from '../world.js';

const post = (name, path, keys = {}, json = undefined) => ({
  name,
  executor: 'http',
  executor_config: { method: 'POST', url: `http://ops.test${path}`, json },
  ...keys,
});
const read = (name) => agent(name, { side_effect: false });
const approving = (options = {}) => ({ decide: new Proxy({}, { get: () => APPROVED }), ...options });
const shown = ({ world }, index = 0) =>
  [...world.asked.values()][index].previews.map(({ step, config, notes }) => [step, config.url?.slice(15), ...notes]);

describe('an approval shows', () => {
  test('the arm that is known to be taken, and both arms of one that is not', async () => {
    const run = await play(
      [
        human('ok'),
        { route: { on: 'labels.service', cases: { api: [post('a', '/a')] }, default: [post('b', '/b')] } },
        read('look'),
        { if: { condition: 'steps.look.bad', then: [post('c', '/c')], else: [post('d', '/d')] } },
        { end: { status: 'stopped' } },
        post('never', '/never'),
      ],
      approving(),
    );
    expect(shown(run)).toEqual([
      ['a', '/a'],
      ['c', '/c', 'Only if steps.look.bad'],
      ['d', '/d', 'Unless steps.look.bad'],
    ]);
    expect(run.called).toEqual(['a', 'look', 'd']);
  });

  test('each item of a known list, and one for a list that is long or not known yet', async () => {
    const each = (name, over, keys = {}) => ({
      loop: { name, over, steps: [post(`${name}-x`, '/{{ item }}')], ...keys },
    });
    const run = await play(
      [
        human('ok'),
        each('zones', ['eu', 'us']),
        each('all', 'range(101) | list'),
        read('find'),
        each('pods', 'steps.find.pods'),
      ],
      approving({ answers: { find: sure(1, { pods: ['p1'] }) } }),
    );
    expect(shown(run)).toEqual([
      ['zones/0/zones-x', '/eu'],
      ['zones/1/zones-x', '/us'],
      ['all/*/all-x', '/KNOWN_LATER', 'For each of the 101 items of "all"', 'KNOWN_LATER will come from item'],
      ['pods/*/pods-x', '/KNOWN_LATER', 'For each of up to 1000 items of "pods"', 'KNOWN_LATER will come from item'],
    ]);
    expect([run.status, run.called.at(-1)]).toEqual(['completed', 'pods/0/pods-x']);
  });

  test('all that is known of a request, whatever its later parts turn out to be', async () => {
    const json = {
      replicas: '{{ steps.find.count | tojson }}',
      why: 'for {{ labels.service }}: {{- steps.find.summary | upper -}} .',
      how: 'by {% if steps.find.count > 1 %}many{% endif %} hands',
    };
    const run = await play(
      [human('ok'), read('find'), post('scale', '/scale', {}, json)],
      approving({ answers: { find: sure(1, { count: 3 }) } }),
    );
    expect([...run.world.asked.values()][0].previews[1].config.json).toEqual({
      replicas: 'KNOWN_LATER',
      why: 'for api:KNOWN_LATER.',
      how: 'by KNOWN_LATER',
    });
    expect(run.world.calls.at(-1).config.json).toEqual({
      replicas: 3,
      why: 'for api:SURE AT 1.',
      how: 'by many hands',
    });
  });

  test('the same as a second approval that follows it, and what comes after the list that it is in', async () => {
    const twice = await play([human('one'), human('two'), post('fix', '/fix')], approving());
    expect([shown(twice, 0), shown(twice, 1)]).toEqual([[['fix', '/fix']], [['fix', '/fix']]]);
    const inList = await play([{ fan_out: { ...human('each'), over: [1] } }, post('fix', '/fix')], approving());
    expect([shown(inList), inList.world.claims]).toMatchObject([[['fix', '/fix']], [{ approved: true }]]);
  });

  test('only the host of a secret URL, yet notices when the rest changes', async () => {
    const hook = { name: 'fix', executor: 'http', executor_config: { method: 'POST', url: '${HOOK_URL}' } };
    const env = { HOOK_URL: 'http://ops.test/hooks/kQ7vXw2LpZ9aYt4RbN8c' };
    const world = new World([human('ok'), hook], { env });
    await world.park();
    expect(JSON.stringify([...world.asked.values()])).not.toContain('kQ7v');
    env.HOOK_URL = 'http://ops.test/hooks/Hd3sUe6MfJ1gWo5TiC0x';
    world.decide('ok', APPROVED);
    expect([(await world.run()).ended_by.reason, world.called]).toEqual([expect.stringContaining('differs'), []]);
  });

  test('other variables as written, since any may be a secret, yet notices when one changes', async () => {
    const env = { JOB: 'open-sesame' };
    const world = new World([human('ok'), post('fix', '/run', {}, { job: '${JOB}' })], { env });
    await world.park();
    expect([...world.asked.values()][0].preview.config.json).toEqual({ job: '${JOB}' });
    env.JOB = 'another';
    world.decide('ok', APPROVED);
    expect([(await world.run()).ended_by.reason, world.called]).toEqual([expect.stringContaining('differs'), []]);
  });

  test('in any pipeline, each side effect that it then lets through', async () => {
    let approved = 0;
    const property = fc.asyncProperty(pipelines({ timeouts: false }), fc.nat(), async (definition, seed) => {
      const world = new RandomWorld({ ...definition, steps: [human('first'), ...definition.steps] }, seed);
      const { report } = await world.clock.drive(world.serve());
      expect(report.endings.filter(({ deniedBy }) => deniedBy?.kind.startsWith('not_'))).toEqual([]);
      const given = [...world.asked.values()].filter(({ key }) => world.decisions.get(key) === APPROVED);
      const patterns = given.flatMap(({ previews }) => previews.map(({ step }) => step.replaceAll('*', '\\d+')));
      for (const { step } of world.claims) expect(step).toMatch(new RegExp(`^(?:${patterns.join('|')})$`));
      approved += world.claims.length;
    });
    await fc.assert(property, { seed: Number(process.env.SEED ?? 2027), numRuns: Number(process.env.CASES ?? 100) });
    expect(approved).toBeGreaterThan(20);
  }, 120_000);
});

describe('a side effect is bound to', () => {
  const alerts = [
    { service: 'db', zone: 'eu', upstream: 'disk' },
    { service: 'cart', zone: 'us', upstream: 'db' },
  ];
  const each = (over, ...steps) => ({ fan_out: { name: `over-${steps[0].name ?? 'more'}`, over, steps } });
  const services = "alerts | map(attribute='labels.service') | list";
  const named = (service) => ({ answers: { find: sure(1, { service }) } });

  test.each([
    [
      'the labels that it reads',
      [post('fix', '/{{ labels.zone }}/{{ labels.service | upper }}')],
      [[{ zone: 'eu', service: 'db' }]],
    ],
    ['the incident, if it reads none', [post('fix', '/fix?why={{ summary }}')], [[]]],
    [
      'the label that its list came from',
      [each(services, action('fix'))],
      [[{ service: 'db' }], [{ service: 'cart' }]],
    ],
    ['the incident, for an item that no alert has', [each(['asia', 'us'], action('fix'))], [[], [{ zone: 'us' }]]],
    ['what it reads of an alert', [each('alerts[1:]', post('fix', '/{{ item.labels.zone }}'))], [[{ zone: 'us' }]]],
    ['the whole alert, if it reads none of it', [each('alerts[1:]', action('fix'))], [[alerts[1]]]],
    [
      'two alerts, if no one has all its values',
      [each(['us'], post('fix', '/{{ labels.service }}'))],
      [[{ zone: 'us' }, { service: 'db' }]],
    ],
    [
      'a service that an agent named',
      [read('find'), post('fix', '/{{ steps.find.service }}')],
      [[{ service: 'cart' }]],
      named('cart'),
    ],
    [
      'the incident, if no alert had that service',
      [read('find'), post('fix', '/{{ steps.find.service }}')],
      [[]],
      named('mail'),
    ],
    [
      "its approval's question, if it reads no label",
      [human('ok', { prompt_template: '{{ labels.zone }}?' }), tool('fix')],
      [[{ zone: 'eu' }]],
    ],
    [
      'the labels that its author wrote',
      [post('fix', '/{{ labels.service }}', { while_firing: { zone: 'us' } })],
      [[{ zone: 'us' }]],
    ],
    [
      'the incident, with while_firing: false',
      [each(['us'], post('fix', '/{{ labels.service }}', { while_firing: false }))],
      [[]],
    ],
    [
      'the labels that chose it',
      [{ if: { condition: "labels.service == 'db'", then: [post('fix', '/db')] } }],
      [[{ service: 'db' }]],
    ],
    [
      'the label that its item was cut from',
      [each("alerts | map(attribute='labels.instance') | map('replace', ':9100', '') | list", action('fix'))],
      [[{ instance: '["db1:9100"]' }], [{ instance: '["db10:9100"]' }]],
      { alerts: [{ instance: 'db1:9100' }, { instance: 'db10:9100' }] },
    ],
    [
      'the alert whose annotation it reads',
      [post('fix', '/{{ annotations.host }}?{{ annotations.summary }}')],
      [[alerts[0]]],
    ],
    ['nothing, in a run that no sender started', [post('fix', '/{{ labels.service }}')], [[]], { source: 'manual' }],
  ])('%s', async (...[, steps, bindings, options]) => {
    const { world } = await play(steps, approving({ alerts, ...options }));
    expect(world.claims.map(({ whileFiring }) => whileFiring)).toEqual(bindings);
  });
});
