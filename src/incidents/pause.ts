import { deleteSetting, settleSetting, writeSetting } from '../store/queries/settings.js';
import { authorize, type Person } from './people.js';
import type { Service } from './service.js';

/** While paused, alerts are taken and cards posted, but no step starts on any replica. */
export async function pause(service: Service, person: Person): Promise<void> {
  const { store, clock, log } = service;
  await authorize(service, person, 'pause');
  await store.write((tx) => settleSetting(tx, 'paused', { by: person.id, at: clock.now() }));
  log.warn('paused: no step starts until someone resumes', { by: person.id });
}

export async function resume(service: Service, person: Person): Promise<void> {
  const { store, clock, log } = service;
  await authorize(service, person, 'pause');
  await store.write(async (tx) => {
    await deleteSetting(tx, { name: 'paused' });
    await writeSetting(tx, 'resumed', { by: person.id, at: clock.now() });
  });
  log.info('resumed', { by: person.id });
}
