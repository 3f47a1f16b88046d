import { deleteSetting, readSetting, settleSetting, writeSetting } from '../store/queries/settings.js';
import { countUnclaimed } from '../store/queries/runs.js';
import type { Db } from '../store/store.js';
import type { Run } from '../store/tables.js';
import { authorize, type Person } from './people.js';
import type { Service } from './service.js';
import { allPauses, markLifted } from '../store/queries/pauses.js';
import { isInForce } from './maintenance/pauses.js';

export async function isPaused(db: Db): Promise<boolean> {
  return (await readSetting(db, 'paused')) !== null;
}

type Holdable = Pick<Run, 'status' | 'due_at' | 'waits_for'>;

/**
 * It would go on but for the pause. One that is `running` still has a call in flight, and one that is due at no time
 * waits for a person.
 */
export function isHeld({ status, due_at, waits_for }: Holdable, paused: boolean): boolean {
  return paused && (status === 'queued' || (status === 'waiting' && (due_at !== null || waits_for !== null)));
}

/** During a pause. */
export async function countHeld(db: Db): Promise<number> {
  const held = (await countUnclaimed(db, {})).filter((runs) => isHeld(runs, true));
  return held.reduce((sum, { count }) => sum + count, 0);
}

/** The word for a run's state, wherever people read it. */
export function shownStatus(run: Holdable, paused: boolean): Run['status'] | 'paused' {
  return isHeld(run, paused) ? 'paused' : run.status;
}

/** While paused, alerts are taken and cards posted, but no step starts on any replica. */
export async function pause(service: Service, person: Person, reason?: string): Promise<void> {
  const { store, clock, log } = service;
  await authorize(service, person, 'pause');
  const why = reason && { reason: service.masker.text(reason) };
  await store.write((tx) => settleSetting(tx, 'paused', { by: person.id, at: clock.now(), ...why }));
  log.warn('paused: no step starts until someone resumes', { by: person.id });
}

/** It also lifts the pauses for maintenance that cover everything now. */
export async function resume(service: Service, person: Person): Promise<void> {
  const { store, clock, log } = service;
  await authorize(service, person, 'pause');
  await store.write(async (tx) => {
    await deleteSetting(tx, { name: 'paused' });
    for (const each of await allPauses(tx, {})) {
      const coversAll = each.pipeline === null && each.matchers.length === 0 && isInForce(each, clock.now());
      if (coversAll) await markLifted(tx, { id: each.id, now: clock.now() });
    }
    await writeSetting(tx, 'resumed', { by: person.id, at: clock.now() });
  });
  await service.pauses.refresh(store);
  log.info('resumed', { by: person.id });
}
