// Pauses for maintenance: those with matchers, a pipeline, a start or an end.
import type { Labels } from '../../alerts/alert.js';
import { type Matcher, parseTypedMatchers, regexSizeOf } from '../../alerts/matchers.js';
import { newId } from '../../base/ids.js';
import { LIMITS } from '../../base/limits.js';
import { suggest } from '../../base/nearest.js';
import { isoTime, messageOf, truncate } from '../../base/text.js';
import { allPauses, insertPauses, markLifted } from '../../store/queries/pauses.js';
import type { Pause } from '../../store/calendar-tables.js';
import { authorize, type Person } from '../people.js';
import { found, Refusal } from '../refusal.js';
import type { Service } from '../service.js';
import { covers, isOver, type KnownPause } from './pauses.js';

interface WindowRequest {
  matchers?: string[] | undefined;
  pipeline?: string | undefined;
  starts_at?: number | undefined;
  ends_at?: number | undefined;
  reason?: string | undefined;
}

/** `served` has the names of the pipelines. */
export async function addPause(
  service: Service,
  request: WindowRequest,
  served: string[],
  person: Person,
): Promise<Pause> {
  const { store, clock, log, masker, pauses } = service;
  await authorize(service, person, 'pause');
  const now = clock.now();
  const { pipeline = null, ends_at = null, reason } = request;
  const starts_at = Math.max(request.starts_at ?? now, now);
  if (pipeline !== null && !served.includes(pipeline)) {
    throw new Refusal('invalid', `there is no pipeline named "${truncate(pipeline, 100)}"${suggest(pipeline, served)}`);
  }
  if (ends_at !== null && ends_at <= starts_at) {
    const start = starts_at > now ? `its start, ${isoTime(starts_at)}` : `the present time, ${isoTime(now)}`;
    throw new Refusal('invalid', `ends_at: ${isoTime(ends_at)} is not after ${start}`);
  }
  const parsed = request.matchers ? checkMatchers(request.matchers) : [];
  const matchers = request.matchers?.map((text) => text.trim()) ?? [];
  const origin = { by: person.id, reason: reason ? masker.text(reason) : null };
  const pause = { id: newId(), pipeline, matchers, starts_at, ends_at, lifted_at: null, origin };
  await store.write(async (tx) => {
    await pauses.refresh(tx);
    requireRoom(pauses.all, parsed, now);
    await insertPauses(tx, [pause]);
  });
  await pauses.refresh(store);
  log.warn('a pause was added', { pause: pause.id, by: person.id, pipeline, matchers, until: isoTime(ends_at) });
  return pause;
}

/** Ends a pause now, or calls off one that is to come. */
export async function liftPause(service: Service, id: string, person: Person): Promise<Pause> {
  const { store, clock, log, pauses } = service;
  await authorize(service, person, 'pause');
  const now = clock.now();
  const lifted = await store.write(async (tx) => {
    const pause = found(
      (await allPauses(tx, {})).find((each) => each.id === id),
      `pause ${id}`,
    );
    if (isOver(pause, now) || (await markLifted(tx, { id, now })) === 0) {
      throw new Refusal('conflict', 'the pause has already ended');
    }
    return { ...pause, lifted_at: now };
  });
  await pauses.refresh(store);
  log.info('a pause was lifted', { pause: id, by: person.id });
  return lifted;
}

/** A person who starts a run must not believe that it will do anything. */
export function refuseIfPaused({ pauses, clock }: Service, pipeline: string, alerts: { labels: Labels }[]): void {
  const inForce = pauses.of(pipeline, clock.now());
  if (inForce.length > 0 && alerts.length > 0 && alerts.every((alert) => covers(inForce, alert))) {
    throw new Refusal('conflict', 'it is paused for maintenance, so nothing runs until that pause ends or is lifted');
  }
}

/** A pause that has ended stays compiled until it is dropped. */
function requireRoom(stored: KnownPause[], added: Matcher[], now: number): void {
  if (stored.filter((each) => !isOver(each, now)).length >= LIMITS.pauses) {
    throw new Refusal('conflict', `there are ${LIMITS.pauses} pauses already, which is the most; lift one first`);
  }
  const all = [...stored.flatMap(({ parsed }) => parsed), ...added];
  if (regexSizeOf(added) > 0 && regexSizeOf(all) > LIMITS.pausesRegexSize) {
    throw new Refusal(
      'conflict',
      `with those of the last hour's pauses, its regular expressions have more than ${LIMITS.pausesRegexSize} parts; write them with fewer repeats`,
    );
  }
}

function checkMatchers(texts: string[]): Matcher[] {
  const matchers = texts.flatMap(readMatchers);
  // As when a script's variable is not set.
  if (matchers.every(({ values }) => values?.has(''))) {
    throw new Refusal('invalid', 'matchers: they name no value, so they would fit nearly every alert');
  }
  return matchers;
}

function readMatchers(text: string): Matcher[] {
  try {
    return parseTypedMatchers(text);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new Refusal('invalid', `matchers: ${truncate(text, 100)}: ${messageOf(error)}`);
  }
}
