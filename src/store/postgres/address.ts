// From `database.url` to the driver's settings.
import type pg from 'pg';
import { parse } from 'pg-connection-string';
import type { Trust } from '../../base/network/trust.js';

const CHECKED_MODES = /^(?:prefer|require|verify-ca|verify-full)$/;

export function settingsOf(url: string, trust: Trust | undefined): pg.ClientConfig {
  // This driver checks the certificate in these modes too, and warns that its next version will stop.
  const strict = url.includes('uselibpqcompat=true')
    ? url
    : url.replace(/(?<=[?&]sslmode=)[\w-]+/, (mode) => (CHECKED_MODES.test(mode) ? 'verify-full' : mode));
  const settings = parse(strict) as unknown as pg.ClientConfig;
  const ssl = settings.ssl ?? CHECKED_MODES.test(process.env.PGSSLMODE ?? '');
  const own = ssl === true ? {} : ssl;
  // `sslrootcert` names the only CA to trust.
  if (!own || own.ca || !trust) return settings;
  const withOwn = trust.with({ cert: own.cert, key: own.key });
  return {
    ...settings,
    ssl: {
      ...own,
      get secureContext() {
        return withOwn.context();
      },
    },
  };
}
