// The client of Alertmanager's API.
import { z } from 'zod';
import type { Labels } from '../../alerts/alert.js';
import { type Matcher, parseMatchers } from '../../alerts/matchers.js';
import { systemClock } from '../../base/clock.js';
import type { Network } from '../../base/connections.js';
import { Slots } from '../../base/slots.js';
import { isRecord, toList } from '../../base/values.js';
import { type HttpConfig, sendHttp } from '../../executors/http.js';

export interface Silence {
  matchers: { name: string; value: string; isRegex: boolean }[];
  startsAt: string;
  endsAt: string;
  createdBy: string;
  comment: string;
}

interface ActiveAlerts {
  /** Silenced and inhibited ones too. */
  fingerprints: ReadonlySet<string>;
  /** Those of them that a silence covers. */
  silenced: ReadonlySet<string>;
  /** When Alertmanager started. It keeps no alerts across a restart. */
  startedAt: number;
}

export interface Alertmanager {
  addSilence(silence: Silence): Promise<void>;
  /** Holds at least the alerts that have these labels. Rejects within a few seconds if there is no answer. */
  activeAlerts(labels: Labels): Promise<ActiveAlerts>;
  /** The fingerprints of at least the silenced alerts that have these labels. */
  silencedAlerts(labels: Labels): Promise<ReadonlySet<string>>;
  /** The matchers of each silence that was in force at some time in this span. */
  silencesBetween(from: number, until: number): Promise<Matcher[][]>;
  /** It has just answered nothing for as long as a read may take. Timers go by this, or a storm's would wait in turn. */
  isHanging(): boolean;
}

const SILENCE_TIMEOUT_MS = 10_000;
const READ_TIMEOUT_MS = 4000;
const TAKEN_AS_HANGING_MS = 10_000;
/** By default it answers 503 to a ninth read at once. */
const MOST_READS = 4;
const MOST_FILTERS = 10;
// What every version reads alike in a filter. A masked value does not fit, and would match nothing.
const PLAIN_NAME = /^[a-z_]\w{0,100}$/i;
const PLAIN_VALUE = /^[\w.:/-]{1,200}$/;

const listedSilences = z.array(
  z.object({
    startsAt: z.string(),
    endsAt: z.string(),
    matchers: z
      .array(
        z.object({ name: z.string(), value: z.string(), isRegex: z.boolean(), isEqual: z.boolean().default(true) }),
      )
      .min(1),
  }),
);

export function connectAlertmanager(url: string, network: Network): Alertmanager {
  const reads = new Slots(MOST_READS);
  let answers = 0;
  let hangsUntil = -Infinity;
  const send = async (path: string, request: HttpConfig, signal: AbortSignal): Promise<unknown> => {
    const { body } = await sendHttp(network, { ...request, url: `${url.replace(/\/+$/, '')}/api/v2/${path}` }, signal);
    answers++;
    hangsUntil = -Infinity;
    return body;
  };

  const reading = async <T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> => {
    const signal = AbortSignal.timeout(READ_TIMEOUT_MS);
    const answersBefore = answers;
    const release = await reads.acquire(0, signal);
    return work(signal).finally(() => {
      if (signal.aborted && answers === answersBefore) hangsUntil = systemClock.monotonic() + TAKEN_AS_HANGING_MS;
      release();
    });
  };
  const list = (labels: Labels, active: boolean, signal: AbortSignal): Promise<unknown> =>
    send('alerts', { query: { active, silenced: true, inhibited: true, filter: filtersFor(labels) } }, signal);

  return {
    async addSilence(json) {
      await send('silences', { method: 'POST', json }, AbortSignal.timeout(SILENCE_TIMEOUT_MS));
    },
    activeAlerts: (labels) =>
      reading(async (signal) => {
        const listed = await list(labels, true, signal);
        const fingerprints = readFingerprints(listed);
        // Asked second, so that a restart between the two answers shows.
        return { fingerprints, silenced: readSilenced(listed), startedAt: readStart(await send('status', {}, signal)) };
      }),
    silencedAlerts: (labels) => reading(async (signal) => readSilenced(await list(labels, false, signal))),
    silencesBetween: (from, until) =>
      reading(async (signal) => readSilences(await send('silences', {}, signal), from, until)),
    isHanging: () => systemClock.monotonic() < hangsUntil,
  };
}

function filtersFor(labels: Labels): string[] {
  return Object.entries(labels)
    .filter(([name, value]) => PLAIN_NAME.test(name) && PLAIN_VALUE.test(value))
    .slice(0, MOST_FILTERS)
    .map(([name, value]) => `${name}="${value}"`);
}

/** A proxy's sign-in page also answers 200, and must not read as "nothing fires". */
function readFingerprints(body: unknown): Set<string> {
  const found = Array.isArray(body) ? body.map((alert) => (isRecord(alert) ? alert.fingerprint : null)) : [null];
  if (!found.every((fingerprint) => typeof fingerprint === 'string')) throw new Error('its reply is no list of alerts');
  return new Set(found);
}

function readSilenced(body: unknown): Set<string> {
  return readFingerprints(toList(body).filter(isSilenced));
}

function isSilenced(alert: unknown): boolean {
  const silences = isRecord(alert) && isRecord(alert.status) ? alert.status.silencedBy : null;
  return Array.isArray(silences) && silences.length > 0;
}

function readSilences(body: unknown, from: number, until: number): Matcher[][] {
  const { data: silences } = listedSilences.safeParse(body);
  if (!silences) throw new Error("Alertmanager's reply is no list of silences");
  return silences
    .filter(({ startsAt, endsAt }) => Date.parse(startsAt) <= until && Date.parse(endsAt) > from)
    .flatMap(({ matchers }) => {
      const texts = matchers.map(({ name, value, isRegex, isEqual }) => {
        const operator = isRegex ? (isEqual ? '=~' : '!~') : isEqual ? '=' : '!=';
        return JSON.stringify(name) + operator + JSON.stringify(value);
      });
      try {
        return [texts.flatMap(parseMatchers)];
      } catch {
        // One that cannot be read must not hide the others.
        return [];
      }
    });
}

function readStart(body: unknown): number {
  const startedAt = isRecord(body) && typeof body.uptime === 'string' ? Date.parse(body.uptime) : NaN;
  if (Number.isNaN(startedAt)) throw new Error('its status does not say when it started');
  return startedAt;
}
