import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { LIMITS } from '../../../src/base/limits.js';
import { Masker } from '../../../src/base/masker.js';
import { contractFor, restatePrompt, verifierPrompt } from '../../../src/engine/answers/prompts.js';
import { fromReply } from '../../../src/engine/answers/reply.js';
import { parseListText } from '../../../src/engine/list-text.js';
import { agent, play } from '../world.js';

const runs = { seed: 2027, numRuns: 300 };
const GOOD = '{"confidence": 0.9, "summary": "DNS"}';
const UNSURE = '{"confidence": 0.2, "summary": "maybe"}';
const readAnswer = (answer) => fromReply({ answer }, true, new Masker());
const scoreOf = (text) => readAnswer(text).output?.confidence;

describe("an agent's answer", () => {
  test.each([
    `Here it is:\n\`\`\`json\n${GOOD}\n\`\`\`\nAnything else?`,
    `up{job="api"} is 0, and it's {{ odd }} that sum by (le) {a="}"} isn't. ${GOOD}`,
    `A stray { in prose. ${GOOD}`,
    `The log says {"level": "error", "msg": "low confidence }"} and {'a': 1}. ${GOOD}`,
    `${GOOD} To repeat: {"confidence": "0.90", "summary": "DNS"}`,
    `<think>It wants {"confidence": ... and I am {"unsure</think>${GOOD}`,
    `<thinking>${GOOD}</thinking>\n<thinking>Or {"confidence": …</thinking>${GOOD}`,
    `<think>${UNSURE}</think>${GOOD}`,
    `At first ${UNSURE}, but the log is plain.\n</think>\n\n${GOOD}`,
    `The shape is {"confidence": <number>, "summary": "unsure</think>${GOOD}`,
    `Maybe {"confidence": 0.9, "summary": "noise", "proceed": false}. No.</think>${GOOD}`,
    `${GOOD}\n<reasoning>Not ${UNSURE}, since the log is plain.</reasoning>`,
    'Hm.</think>{"confidence": 0.9, "summary": "it logs \\"</think>\\"", "seen": ["<think>", "</think>"]}',
    `${contractFor('task')}\n${GOOD}`,
    `\uFEFF[${GOOD}]`,
    '{"confidence": 0.9, "summary": "a", "pods": ["db"]} So: {"confidence": 0.9, "summary": "b", "pods": ["db"]}',
    '{"confidence": " 0.9", "summary": "a \\"}\\" b", "parts": [{"confidence": 0.1}], "proceed": null}',
  ])('is found in %j', (text) => {
    expect(readAnswer(text)).toMatchObject({ output: { confidence: 0.9, proceed: true, next_step_context: '' } });
  });

  test.each([
    ...[
      '85',
      '"85%"',
      'NaN',
      'true',
      'null',
      '""',
      '"0x1"',
      '[0.9]',
      '-0.1',
      '1e999',
      '0.9,',
      '0.1, "confid\\u0065nce": 0.9',
    ].map((confidence) => `{"summary": "DNS", "confidence": ${confidence}}`),
    '',
    '{"confidence": 0.9}',
    '{"confidence": 0.9, "summary": ["DNS"]}',
    '{"confidence": 0.9, "summary": "DNS", "proceed": "no"}',
    '{"confidence": 0.9, "summary": "DNS", "proceed": false, "proceed": true}',
    '{"confidence": 0.9, "summary": "DN',
    `${UNSURE} No, wait: ${GOOD}`,
    '{"confidence": 0.9, "summary": "a", "safe": false} or {"confidence": 0.9, "summary": "a", "safe": true}',
    '[{"confidence": 0.9, "summary": "a", "pod": "db"}, {"confidence": 0.9, "summary": "b", "pod": "cart"}]',
    `${GOOD} No, wait: {"confidence": 0.`,
    `${GOOD} No, wait: {'confidence': 0.2}`,
    `${GOOD} No, wait: {confidence = 0.2}`,
    `{"result": ${GOOD}}`,
    `{"result": ${GOOD}`,
    `{ // the result\n "a": ${GOOD}`,
    `{result: ${GOOD}`,
    `{'note': '}', 'result': ${GOOD}}`,
    `{ see ${GOOD} }`,
    `<think>${GOOD}`,
    `<think>${GOOD}</think>I cannot tell.`,
    `Perhaps ${GOOD}. No, nothing shows that.\n</think>\nI cannot tell.`,
    `Let me see. <think>${GOOD}</THINK>I cannot tell.`,
    `<think>Hm.</think>A first look.\n\nPerhaps ${GOOD}</think>I cannot tell.`,
    `<think>Is a </reasoning> tag wanted? ${GOOD}`,
    `{"confidence": 0.9, "summary": "deep", "a": ${'['.repeat(99)}${']'.repeat(99)}}`,
    contractFor('task'),
    restatePrompt('prose', 'it holds no JSON object with a "confidence"'),
  ])('is invalid in %j', (text) => {
    expect(readAnswer(text)).toEqual({ is: 'invalid', text: expect.any(String), problem: expect.any(String) });
  });

  test.each([
    ['<seed:think>', '</seed:think>'],
    ['<mm:think>', '</mm:think>'],
    ['[THINK]', '[/THINK]'],
    ['◁think▷', '◁/think▷'],
    ['<|START_THINKING|>', '<|END_THINKING|>'],
    ['<|channel>thought\n', '<channel|>'],
    ['<|channel|>analysis<|message|>', '<|end|><|start|>assistant<|channel|>final<|message|>'],
  ])('is never a draft between %j and %j', (open, close) => {
    for (const start of [open, '']) {
      expect(scoreOf(`${start}${UNSURE}${close}${GOOD}`)).toBe(0.9);
      expect(scoreOf(`${start}${GOOD}${close}I cannot tell.`)).toBeUndefined();
    }
    expect(scoreOf(`${open}${GOOD}`)).toBeUndefined();
    expect(scoreOf(JSON.stringify({ confidence: 0.9, summary: `it logs ${close} and ${open}` }))).toBe(0.9);
  });

  test("from a verifier that only echoes its prompt is not the step's own score", () => {
    expect(scoreOf(verifierPrompt('Why?', JSON.parse(GOOD), []))).toBeUndefined();
  });

  const answers = fc.record({
    confidence: fc.double({ min: 0, max: 1, noNaN: true }),
    summary: fc.string({ unit: 'binary' }),
    more: fc.jsonValue(),
  });
  const prose = fc
    .array(fc.constantFrom('It\'s "odd" ', 'up{job="api"} ', '```json\n', '} ', '{{ x }} ', '{"a": {}} ', '\\'))
    .map((words) => words.join(''));

  test('is found whole in any prose', () => {
    const property = fc.property(prose, answers, fc.nat(2), prose, (before, answer, indent, after) => {
      const json = JSON.stringify(answer, null, indent);
      expect(readAnswer(before + json + after).output).toEqual({
        ...JSON.parse(json),
        next_step_context: '',
        proceed: true,
      });
    });
    fc.assert(property, runs);
  });

  test('is never found in a part of itself, or beside one that disagrees', () => {
    const property = fc.property(prose, answers, fc.nat(), (between, answer, cut) => {
      const json = JSON.stringify({ inner: JSON.parse(GOOD), ...answer });
      expect(scoreOf(between + json.slice(0, cut % json.length))).toBeUndefined();
      if (answer.confidence !== 0.9) expect(scoreOf(json + between + GOOD)).toBeUndefined();
    });
    fc.assert(property, runs);
  });

  // At this size, work that grew with the square of the length would outlast the test.
  test.each([
    '{',
    '{ ',
    '{"',
    "{'a':'",
    '{"a":1}',
    '\\',
    '{a',
    '{"confidence":0}',
    '{"confidence"}',
    '<think></think>',
    '</think>:"',
    '<think>:"\\"',
    '</think>,    ',
  ])('of nothing but %j is read in time', (piece) => {
    expect(scoreOf(piece.repeat(400_000 / piece.length))).toBeUndefined();
  });

  test('is restated without its reasoning, so that a rejected draft cannot return', async () => {
    const run = await play([agent('a')], { answers: { a: `Perhaps ${GOOD}. No.</think>I cannot tell.` } });
    const { prompt } = run.world.calls[1];
    expect([prompt.includes('I cannot tell.'), prompt.includes('DNS')]).toEqual([true, false]);
  });

  test('past the size limit is refused, and not sent back', async () => {
    const run = await play([agent('a')], { answers: { a: GOOD.padEnd(LIMITS.answerChars + 1) } });
    expect([run.called, run.step('a').error]).toEqual([['a'], `the answer is over ${LIMITS.answerChars} characters`]);
  });
});

describe('list text', () => {
  test.each([
    [' ["a", 1.5, {"b": null}]\n', ['a', 1.5, { b: null }]],
    [
      `['a', "it's", 'True (1,)', True, None, ('b', 2), {'c': False,},]`,
      ['a', "it's", 'True (1,)', true, null, ['b', 2], { c: false }],
    ],
    [String.raw`['\x41\u00e9\U0001f600\n\'\\\d']`, ["Aé😀\n'\\\\d"]],
    ['[]', []],
  ])('%j is data', (text, list) => {
    expect(parseListText(text)).toEqual(list);
  });

  test.each([
    'a, b',
    '[a, b]',
    "['a'",
    "['a]",
    "['a'] + ['b']",
    '[process.exit()]',
    '{"a": 1}',
    '[,]',
    '[1,,]',
    '['.repeat(99) + ']'.repeat(99),
  ])('%s is no list', (text) => {
    expect(parseListText(text)).toBeNull();
  });

  test.each(["'", "\\'", ', ', ',    ', '('])('of nothing but %j is read in time', (piece) => {
    expect(parseListText(`['${piece.repeat(400_000 / piece.length)}`)).toBeNull();
    expect(parseListText(`[${piece.repeat(400_000 / piece.length)}`)).toBeNull();
  });

  const python = (value) => {
    if (typeof value === 'string') return `'${JSON.stringify(value).slice(1, -1).replaceAll("'", "\\'")}'`;
    if (Array.isArray(value)) return `[${value.map(python).join(', ')}]`;
    if (typeof value === 'number') return String(value);
    if (typeof value === 'boolean' || value === null)
      return { true: 'True', false: 'False', null: 'None' }[String(value)];
    return `{${Object.entries(value).map(([key, item]) => `${python(key)}: ${python(item)}`)}}`;
  };

  test('gives back any list, as JSON or Python spells it', () => {
    const property = fc.property(fc.array(fc.jsonValue({ stringUnit: 'binary-ascii' })), (list) => {
      const json = JSON.stringify(list);
      expect([parseListText(json), parseListText(python(list))]).toEqual([JSON.parse(json), JSON.parse(json)]);
    });
    fc.assert(property, runs);
  });
});
