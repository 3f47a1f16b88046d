import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { layOut, layOutPlain } from '../../src/notify/channels/slack/layout.js';
import { markup } from '../../src/notify/channels/slack/mrkdwn.js';
import { compileTemplate } from '../../src/pipeline/template/index.js';
import { mentionsIn, payloadError } from '../support/slack-rules.js';

const BITS = [
  '<',
  '>',
  '&',
  '"',
  '\\',
  '\n',
  ' ',
  '`',
  '*',
  '|',
  '😀',
  '\ud83d',
  '\0',
  '<!here>',
  '@channel',
  '<@U0EVE>',
  'word',
];
const foreign = fc
  .tuple(fc.array(fc.constantFrom(...BITS), { maxLength: 8 }), fc.constantFrom(1, 1, 40, 700, 3000))
  .map(([bits, times]) => bits.join('').repeat(times));
const span = fc.oneof(
  foreign,
  fc.record({ bold: foreign }),
  fc.record({ code: foreign }),
  fc.record({ markdown: foreign.map((text) => text.slice(0, 2000)), inline: fc.boolean() }),
  foreign.map((text) => ({ template: [{ text, isData: true }] })),
);
const lines = fc.array(fc.array(span, { maxLength: 3 }), { maxLength: 6 });

describe('layout', () => {
  test('any text at all fits Slack, notifies only whom we name, and keeps the buttons', () => {
    const buttons = [{ action: 'approve', label: 'Approve', value: 'id' }];
    const exact = fc.option(fc.record({ heading: fc.constant(['Sends:']), text: foreign }), { nil: undefined });
    const fits = fc.property(fc.record({ lines, footer: lines, exact }), (parts) => {
      const page = { ...parts, buttons, mentions: ['<@U0ANA>'], fullUrl: 'https://tocsin.example.com/x' };
      for (const body of [layOut(page), layOutPlain(page)]) {
        expect(payloadError(body, true)).toBeNull();
        expect(mentionsIn(body)).toEqual(['U0ANA']);
        expect(body.text.isWellFormed()).toBe(true);
        expect(JSON.stringify(body.blocks).length).toBeLessThan(8000);
      }
      expect(layOut(page).blocks.at(-1).type).toBe('actions');
    });
    fc.assert(fits, { seed: 4, numRuns: 150 });
  });

  test('a preview that fits is shown whole, across sections', () => {
    const text = Array.from({ length: 300 }, (_, index) => `line ${index} <`).join('\n');
    const { blocks } = layOut({ lines: [['Head']], exact: { heading: ['Sends:'], text }, fullUrl: null });
    expect(
      blocks
        .slice(2)
        .map((block) => block.text.text.slice(3, -3))
        .join(''),
    ).toBe(text.replaceAll('<', '&lt;'));
  });

  test.each([
    ['<!here> *{{ x }}* & more', '<!channel>', '<!here> *&lt;!channel&gt;* &amp; more'],
    ['<{{ x }}|Runbook>', 'https://a.example/?b=1&c=2', '<https://a.example/?b=1&amp;c=2|Runbook>'],
    ['<{{ x }}>', 'https://evil.example|your bank', '<https://evil.example%7Cyour bank>'],
    ['<https://a.example|{{ x }}>', 'read|write', '<https://a.example|read|write>'],
    ['<{{ x }}>', '!channel', '&lt;!channel&gt;'],
    ['<{{ x }}>', '@U0EVE', '&lt;@U0EVE&gt;'],
    ['<@{{ x }}>', 'U0ANA', '<@U0ANA>'],
    ['load < {{ x }}\n> quoted', 'a|b', 'load &lt; a|b\n> quoted'],
  ])("the template %j keeps its author's markup, and %j adds none", (source, x, expected) => {
    expect(markup([{ template: compileTemplate(source).parts({ x }) }])).toBe(expected);
  });
});
