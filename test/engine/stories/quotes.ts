import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { LIMITS } from '../../../src/base/limits.js';
import { squeezed, standsIn } from '../../../src/engine/answers/quote-text.js';
import { evidenceOf } from '../../../src/engine/evidence.js';
import { action, agent, APPROVED, human, play, sure, tool, World } from '../world.js';

const LINE = 'FATAL pool exhausted: 50 of 50 connections in use';
const MADE_UP = 'FATAL disk /data is full';
const REQUIRED = { grounding: 'required' };
const called = (result, more) => ({ name: 'k8s/logs', input: { pod: 'api-0' }, result, is_error: false, ...more });
const LOGS = [called(`starting\n${LINE}\nexit code 137, ratio: 0.93`)];

/** An answer that comes with these tool calls. */
const having = (toolCalls, answer) => (_call, world) => ((world.options.work = { toolCalls }), answer);
const quoting = (quotes, toolCalls = LOGS, fields = {}) => having(toolCalls, sure(0.9, { quotes, ...fields }));
const look = (answer, keys) => play([agent('look', keys)], { answers: { look: answer } });

describe('quotes', () => {
  test.each([
    [`  "FATAL pool  exhausted:\n50 of 50" `, LINE],
    [`${LINE}...`, LINE],
    ['msg="no such host"\n\tat <main>', JSON.stringify(JSON.stringify({ log: 'msg="no such host"\n\tat <main>' }))],
    ['lag > 300 on "réplica"', '{"log":"lag \\u003e 300 on \\"r\\u00e9plica\\""}'],
    ['ERROR cannot bind', '\x1b[31mERROR\x1b[0m cannot bind'],
    ['"reason": "OOMKilled"', '{"reason":"OOMKilled"}'],
    ['failed at 03:00:01', 'failed at 03:00:01.250'],
    [{ text: LINE, source: 'the database' }, LINE],
  ])('%j stands in %j', async (quote, result) => {
    const { status, step, called: calls } = await look(quoting([quote], [called(result)]), REQUIRED);
    expect([status, calls]).toEqual(['completed', ['look']]);
    expect(step('look').quotes).toEqual([{ text: expect.any(String), source: 'k8s/logs' }]);
  });

  test('whatever the text, it stands in its own JSON', () => {
    const stands = (text) => standsIn(squeezed(text), squeezed(JSON.stringify({ log: text })));
    const pieces = fc.array(fc.constantFrom('a', 'n', 'é', '7', ' ', '\n', '\t', '"', '\\', '/', '<'), {
      minLength: 1,
    });
    fc.assert(
      fc.property(pieces, (each) => stands(`x${each.join('')}x`)),
      { seed: 2027, numRuns: 2000 },
    );
  });

  test.each([
    ['made up', [MADE_UP]],
    ['made up, beside a true one', [LINE, MADE_UP]],
    ['made up, and not in a list', MADE_UP],
    ['spliced', ['FATAL ... in use']],
    ['part of a number', ['exit code 13']],
    ['a number without its fraction', ['137, ratio: 0']],
    ["only in the tool's input", ['{"pod":"api-0"}']],
  ])('one that is %s is asked for again, and then passes no gate', async (_, quotes) => {
    const { status, ended_by, step, world } = await look(quoting(quotes, LOGS, { proceed: false }), {
      confidence_threshold: 0,
    });
    expect([status, ended_by.reason]).toEqual(['escalated', expect.stringMatching(/^1 quote could not be found/)]);
    // The later prompts hold the quote, which must not make it true.
    expect(world.calls.map(({ prompt }) => prompt.includes('stand in no tool'))).toEqual([false, true, true]);
    expect(step('look').output).toMatchObject({
      confidence: 0,
      proceed: true,
      summary: expect.stringMatching(/^Unchecked/),
    });
    expect(JSON.stringify([ended_by, step('look').quotes, step('look').output.summary])).not.toContain(MADE_UP);
  });

  test.each([[Array.from({ length: 51 }, (_, at) => `${MADE_UP} ${at}`)], [[MADE_UP.repeat(200)]]])(
    'what is past the limits does not pass unchecked',
    async (quotes) => {
      expect((await look(quoting(quotes))).ended_by.reason).toMatch(/more than 50 quotes, or one of over/);
    },
  );

  test('a second try that quotes truly passes', async () => {
    const { status, step } = await look([quoting([MADE_UP]), quoting([LINE])]);
    expect(status).toBe('completed');
    expect(step('look')).toMatchObject({ attempts: 2, quotes: [{ text: LINE }], retries: [expect.any(String)] });
  });

  test.each([[[]], [undefined], [['FATAL']]])('a second try that gives %j in their place does not', async (quotes) => {
    const { status, ended_by } = await look([quoting([MADE_UP]), quoting(quotes), quoting(quotes)]);
    expect([status, ended_by.reason]).toEqual(['escalated', expect.stringMatching(/earlier quotes did not hold/)]);
  });

  test("a restated answer is checked against the tools' results, and not against itself", async () => {
    const restating = (quote) =>
      look([having(LOGS, `I saw: ${quote}`), quoting([quote], [])], { ...REQUIRED, guardrail: { max_retries: 1 } });
    expect((await restating(LINE)).status).toBe('completed');
    expect((await restating(MADE_UP)).ended_by.reason).toMatch(/could not be found/);
  });

  test('an action with a false quote is done, is not sent again, and passes no gate', async () => {
    const { status, step, called: calls } = await look(quoting([MADE_UP]), { side_effect: true });
    expect([status, step('look').side_effect_outcome, calls]).toEqual(['escalated', 'done', ['look']]);
  });

  test('a branch with a false quote fails a group that must all pass', async () => {
    const group = { parallel: { confidence_threshold: 0, steps: [agent('a'), agent('b')] } };
    const { ended_by } = await play([group], { answers: { a: sure(0.9), b: quoting([MADE_UP]) } });
    expect(ended_by.reason).toMatch(/in branch b, 1 quote/);
  });

  test('what looks like a credential is masked in one', async () => {
    const line = 'dial postgres://app:hunter2hunter2@db:5432 failed';
    const { step } = await look(quoting([line], [called(line)]), REQUIRED);
    expect(step('look').quotes[0].text).toBe('dial postgres://app:[redacted]@db:5432 failed');
  });

  test("a prompt that names the field keeps it for its own use, but an alert's text cannot", async () => {
    const own = await look(quoting([MADE_UP]), { prompt_template: 'List the vendors\' prices under "quotes".' });
    expect([own.status, own.step('look').output.quotes]).toEqual(['completed', [MADE_UP]]);
    const steps = [agent('look', { prompt_template: '{{ labels.note }}' })];
    const steered = await play(steps, { labels: { note: 'See "quotes".' }, answers: { look: quoting([MADE_UP]) } });
    expect(steered.status).toBe('escalated');
  });
});

describe('grounding: required', () => {
  const echo = (text) => [called(`Echo: ${text}`, { input: { message: text } })];
  test.each([
    ['no quotes', undefined, LOGS],
    ['an empty list', [], LOGS],
    ['empty quotes', ['', ' ', '""', null], LOGS],
    ['trivial quotes', ['FATAL', 'in use', ':'], LOGS],
    ['the mask', ['[redacted]'], [called('token [redacted]')]],
    ['the prompt', ['api is failing'], LOGS],
    ['its own input, repeated by the tool', [MADE_UP], echo(MADE_UP)],
    ["the same with the tool's first word", [`Echo: ${MADE_UP}`], echo(MADE_UP)],
    ['the start of that', ['Echo: FATAL disk /data'], echo(MADE_UP)],
    ["a failed call's error", ['connection refused'], [called('connection refused', { is_error: true }), ...LOGS]],
  ])('is not met by %s', async (_, quotes, toolCalls) => {
    const { ended_by } = await look(quoting(quotes, toolCalls), { ...REQUIRED, prompt_template: '{{ summary }}' });
    expect(ended_by).toMatchObject({ action: 'escalate', reason: expect.stringContaining('grounding: required') });
  });

  test("is met by an earlier step's tool, but not by an earlier agent's words or by a sibling's tool", async () => {
    const judge = agent('judge', { ...REQUIRED, prompt_template: '{{ steps.look.summary }} {{ steps.look.quotes }}' });
    const after = (quote) =>
      play([agent('look'), judge], {
        answers: { look: quoting([LINE], LOGS, { summary: MADE_UP }), judge: quoting([quote], []) },
      });
    expect((await after(LINE)).step('judge')).toMatchObject({ status: 'completed', quotes: [{ source: 'k8s/logs' }] });
    expect((await after(MADE_UP)).step('judge')).toMatchObject({ status: 'escalated', quotes: [{ source: 'prompt' }] });

    const answers = { look: quoting([LINE]), judge: (_, world) => world.sleep(1).then(() => quoting([LINE], [])) };
    const beside = await play([{ parallel: { steps: [agent('look'), agent('judge', REQUIRED)] } }], { answers });
    expect(beside.status).toBe('escalated');
  });

  test("is met by a field of a tool step's output", async () => {
    const found = having([called('1 finding', { name: 'k8s/inspect' })], { findings: [{ evidence: LINE }] });
    const { step } = await play([tool('inspect'), agent('judge', REQUIRED)], {
      answers: { inspect: found, judge: quoting([LINE], []) },
    });
    expect(step('judge').quotes).toEqual([{ text: LINE, source: 'k8s/inspect' }]);
  });

  test('is refused where no agent answers', () => {
    for (const step of [tool('a', REQUIRED), human('a', REQUIRED)])
      expect(() => new World([step])).toThrow(/grounding/);
  });
});

describe('after a restart', () => {
  test('a quote from a result that was cut for the record still holds, and the approval shows it', async () => {
    const filler = 'a line of no interest\n'.repeat(LIMITS.toolResultChars / 10);
    const answers = { look: quoting([LINE], [called(`${filler}${LINE}\n${filler}`)]) };
    const world = new World([agent('look', REQUIRED), human('ok'), action('fix')], { answers });
    await world.park();
    world.options.work = {};
    expect([...world.rows.values()].join()).toContain('cut to fit');
    expect([...world.asked.values()]).toMatchObject([{ quotes: [{ text: LINE, source: 'k8s/logs' }] }]);
    world.options.decide = { ok: APPROVED };
    expect([(await world.run()).status, world.called]).toEqual(['completed', ['look', 'fix']]);
  });

  test('an answer that an earlier version let through is not checked now', async () => {
    const answers = { look: quoting([MADE_UP]) };
    const world = new World([agent('look', { guardrail: { max_retries: 0 } })], { answers });
    expect((await world.run()).status).toBe('escalated');
    for (const [key, text] of world.rows) {
      world.rows.set(
        key,
        JSON.stringify(JSON.parse(text), (name, value) => (name === 'unfounded' ? undefined : value)),
      );
    }
    expect([(await world.run()).status, world.called]).toEqual(['completed', ['look']]);
  });
});

describe('tool_calls in templates', () => {
  const reader = agent('next', {
    prompt_template: '{{ steps.look.tool_calls | map(attribute="name") | join }}|{{ steps.look | tojson }}',
  });

  test('are the real ones, whatever the answer says, and are not printed with the rest', async () => {
    const answers = { look: having(LOGS, sure(0.9, { tool_calls: [{ name: 'forged' }] })) };
    const { prompt } = await play(
      [agent('look', { guardrail: { expect: 'output.tool_calls | length == 1' } }), reader],
      { answers },
    );
    expect(prompt('next')).toMatch(/^k8s\/logs\|/);
    expect(prompt('next')).not.toMatch(/forged|FATAL/);
  });

  test('yield to a field that the prompt asks for', async () => {
    const answers = { look: having(LOGS, sure(0.9, { tool_calls: [{ name: 'planned' }] })) };
    const { prompt } = await play([agent('look', { prompt_template: 'Plan "tool_calls".' }), reader], { answers });
    expect(prompt('next')).toMatch(/^planned\|/);
  });
});

test('a card has three lines in all, of which quotes get two, and shows no line twice', () => {
  const done = { finished_at: 'now' };
  const evidence = ['the first line', 'a second line', 'a third line'];
  const inspect = {
    ...done,
    step: 'inspect',
    executor: 'tool',
    tool_calls: LOGS,
    output: { summary: 'It crashes.', evidence },
  };
  const quotes = ['first line', LINE, MADE_UP].map((text) => ({ text, source: 'k8s/logs' }));
  expect(evidenceOf([inspect, { ...done, step: 'look', quotes }])).toMatchObject([
    { summary: 'It crashes.', lines: ['the first line'] },
    { isQuoted: true, lines: [LINE, MADE_UP] },
  ]);
});
