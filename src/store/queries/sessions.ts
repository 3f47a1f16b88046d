import { command, type Params, query, queryOne } from '../query.js';
import type { Tables } from '../tables.js';

export const insertSession = command((sql, p: Params<Tables['sessions']>) =>
  sql.insertInto('sessions').values({
    key: p.key,
    proof: p.proof,
    expires_at: p.expires_at,
    holder: p.holder,
    credential_hash: p.credential_hash,
    account: p.account,
  }),
);

export const findSession = queryOne((sql, p: Params<{ key: string; now: number }>) =>
  sql.selectFrom('sessions').select(['proof', 'account']).where('key', '=', p.key).where('expires_at', '>', p.now),
);

export const dropSession = command((sql, p: Params<{ key: string }>) =>
  sql.deleteFrom('sessions').where('key', '=', p.key),
);

export const dropExpiredSessions = command((sql, p: Params<{ now: number }>) =>
  sql.deleteFrom('sessions').where('expires_at', '<=', p.now),
);

export const credentialsInUse = query((sql, p: Params<{ now: number }>) =>
  sql.selectFrom('sessions').select(['holder', 'credential_hash']).distinct().where('expires_at', '>', p.now),
);

export const dropSessionsOf = command((sql, p: Params<{ hashes: string[] }>, dialect) =>
  sql.deleteFrom('sessions').where('credential_hash', 'in', dialect.listOf(p.hashes)),
);
