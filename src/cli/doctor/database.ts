import type { Trust } from '../../base/network/trust.js';
import { messageOf } from '../../base/text.js';
import { SCHEMA_VERSION } from '../../store/migrate.js';
import { openStore, sqlitePath } from '../../store/open.js';
import { settleDeviceKey } from '../../store/queries/settings.js';
import { failed, type Finding, ok, warning } from './finding.js';
import type { Inspection } from './schema.js';

const CHECK = 'database';

/** The config's database. Looking at it migrates nothing, and leaves nothing behind. */
export class DatabaseCheck {
  private found: Inspection | null = null;

  constructor(
    private readonly url: string,
    private readonly trust?: Trust,
  ) {}

  async examine(): Promise<Finding[]> {
    const path = sqlitePath(this.url);
    if (path === ':memory:')
      return [failed(CHECK, 'in memory, a crash would lose alerts', 'name a file in database.url')];
    const { inspect, cureFor } = await (path === null ? import('./postgres.js') : import('./sqlite.js'));
    try {
      this.found = await inspect(path ?? this.url, this.trust);
      return [verdictOn(this.found)];
    } catch (error) {
      return [failed(CHECK, messageOf(error), cureFor(error))];
    }
  }

  /**
   * OpenClaw pairs with the key that the service will use, so a first one is stored: the only write that the doctor
   * keeps. Null where that would mean a migration, or a second writer.
   */
  async deviceKey(create: () => string): Promise<string | null> {
    if (!this.found) return null;
    const { deviceKey, isLocked, version } = this.found;
    if (deviceKey || isLocked || ![0, SCHEMA_VERSION].includes(version)) return deviceKey;
    const key = create();
    const store = await openStore(this.url, this.trust);
    return settleDeviceKey(store, key).finally(() => store.close());
  }
}

function verdictOn({ name, version, isLocked }: Inspection): Finding {
  const versions = `${name} has schema version ${version}, and this tocsin uses ${SCHEMA_VERSION}`;
  if (version > SCHEMA_VERSION) {
    return failed(CHECK, versions, 'run the newer tocsin that wrote it, or restore a backup from before the upgrade');
  }
  if (version === 0) return ok(CHECK, `${name} can be set up at the first start`);
  if (version < SCHEMA_VERSION) return warning(CHECK, versions, 'take a backup: starting this tocsin will migrate it');
  return ok(CHECK, `${name} can be written${isLocked ? ', and a running tocsin has it open' : ''}`);
}
