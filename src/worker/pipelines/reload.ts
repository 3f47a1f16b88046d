import { messageOf } from '../../base/text.js';
import type { Service } from '../../incidents/service.js';
import { StoreUnavailable } from '../../store/store.js';
import type { Catalog } from './catalog.js';
import { differingNames } from './replicas.js';

const CAUSES = { file: 'file change', signal: 'SIGHUP' };

/** A reload that no request asked for. It changes what tocsin may do, so it is in the audit log like the others. */
export async function reloadUnasked(
  { catalog, service: { audit } }: { catalog: Catalog; service: Service },
  via: keyof typeof CAUSES,
): Promise<void> {
  const entry = { who: null, via, action: 'reload' };
  const before = catalog.all();
  try {
    await catalog.reload(CAUSES[via]);
  } catch (error) {
    if (!(error instanceof StoreUnavailable))
      await audit.keep({ ...entry, outcome: 'failed', reason: messageOf(error) });
    throw error;
  }
  const changed = differingNames(before, catalog.all());
  await audit.keep({ ...entry, outcome: 'done', details: { changed } });
}
