import { createRequire } from 'node:module';
import type * as Croner from 'croner';
import type { z } from 'zod';
import { suggest } from '../../base/nearest.js';
import { messageOf } from '../../base/text.js';
import type { Value } from '../../base/yaml/index.js';
import type { pipelineSchema } from '../schema.js';
import type { Schedule } from '../types.js';

const FORM = 'must be minute, hour, day, month and weekday, such as "30 2 * * *"; seconds may go in front';
/** Any time will do, since a pattern has no year: it comes due again and again, or never. */
const SOME_TIME = new Date('2027-01-01');

export function compileSchedule(place: Value, keys: z.output<typeof pipelineSchema>['schedule']): Schedule | null {
  if (place.spelling === '') place.refuseKey('has nothing under it; give it a `cron`, or remove it');
  if (!keys?.cron) return null;
  const { timezone, labels } = keys;
  const cron = keys.cron.trim().split(/\s+/).join(' ');
  const isKnown = isTimeZone(timezone);
  if (!isKnown) place.at('timezone').refuse(`is no time zone${zoneHint(timezone)}`);
  try {
    const pattern = parseCron(cron, isKnown ? timezone : 'UTC');
    const next = (after: number): number => pattern.nextRun(new Date(after))?.getTime() ?? Infinity;
    return { cron, timezone, labels, next };
  } catch (error) {
    place.at('cron').refuse(messageOf(error).replace(/^Cron\w*: /, ''));
    return null;
  }
}

function parseCron(cron: string, timezone: string): Croner.Cron {
  // The library would read text with a colon as one date, and a seventh field as a year. Either falls silent later.
  if (!/^(?:@\w+|[^ :]+(?: [^ :]+){4,5})$/.test(cron)) throw new SyntaxError(FORM);
  const { Cron } = createRequire(import.meta.url)('croner') as typeof Croner;
  // Without this rule, daylight saving would skip or repeat the first time of `30 2,14 * * *`.
  const pattern = new Cron(cron, { timezone, fixedTimeRule: 'no-wildcard' });
  if (!pattern.nextRun(SOME_TIME)) throw new SyntaxError('never comes due, since there is no such day');
  return pattern;
}

function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    // Only some versions of Node take an offset.
    return /^[a-z]/i.test(timeZone);
  } catch {
    return false;
  }
}

function zoneHint(timezone: string): string {
  const hint = suggest(timezone, Intl.supportedValuesOf('timeZone'));
  return hint.includes('did you mean') ? hint : '; write a name such as Europe/Berlin or UTC';
}
