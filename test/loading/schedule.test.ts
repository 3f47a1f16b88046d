import { expect, test } from '@jest/globals';
import { parsePipeline } from '../../src/pipeline/compile/index.js';

const load = (schedule) =>
  parsePipeline({ path: 'a.yaml', text: `schedule: ${schedule}\nsteps: [{end: {status: stopped}}]` }).schedule;

test.each([
  ['', /1:1: .*nothing under it/],
  ['{cron: "0 0 30 2 *"}', /1:18: .*never comes due/],
  ['{cron: "61 * * * *"}', /1:18: .*minute: 61/],
  ['{cron: "* * * *"}', /1:18: .*must be minute, hour/],
  ['{cron: "0 0 0 1 1 * 2027"}', /1:18: .*must be minute, hour/],
  ['{cron: "2030-01-01T00:00:00"}', /1:18: .*must be minute, hour/],
  ['{cron: "@daily", timezone: Europe/Berln}', /1:38: .*did you mean "Europe\/Berlin"/],
  ['{cron: "@daily", timezone: "+02:00"}', /1:38: .*is no time zone/],
])('schedule: %s is refused with its position', (schedule, message) => expect(() => load(schedule)).toThrow(message));

// In 2027 Berlin skips from 02:00 to 03:00 at 01:00 UTC on 28 March, and goes back at 01:00 UTC on 31 October.
test.each([
  ['a skipped time runs after the gap', '30 2 * * *', '03-27T23:00', ['03-28T01:00', '03-29T00:30']],
  ['so does one of a list', '30 2,14 * * *', '03-27T23:00', ['03-28T01:00', '03-28T12:30']],
  ['a repeated time runs once', '30 2 * * *', '10-30T23:00', ['10-31T00:30', '11-01T01:30']],
  ['so does one of a list', '30 2,14 * * *', '10-30T23:00', ['10-31T00:30', '10-31T13:30']],
  ['also when it ran late, in the repeated hour', '30 2 * * *', '10-31T01:10', ['11-01T01:30']],
  ['an interval keeps its pace in spring', '30 * * * *', '03-28T00:00', ['03-28T00:30', '03-28T01:30']],
  ['and in autumn', '30 * * * *', '10-31T00:00', ['10-31T00:30', '10-31T01:30', '10-31T02:30']],
])('daylight saving: %s (%s)', (_, cron, from, expected) => {
  const { next } = load(`{cron: "${cron}", timezone: Europe/Berlin}`);
  let at = Date.parse(`2027-${from}Z`);
  expect(expected.map(() => new Date((at = next(at))).toISOString().slice(5, 16))).toEqual(expected);
});
