import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeFile } from '../base/small-file.js';
import { authSchema, GENERATED_OPERATOR } from './auth.js';
import type { Config } from './types.js';

export interface TokenFiles {
  sender: string;
  operator: string;
}

export function tokenFiles(dir: string): TokenFiles {
  return { sender: join(dir, 'sender.token'), operator: join(dir, 'operator.token') };
}

/** The config with an `auth` whose two tokens are kept in these files, which the first start makes. */
export function withGeneratedTokens(config: Config, files: TokenFiles): Config {
  const [sender, operator] = [tokenIn(files.sender), tokenIn(files.operator)];
  const auth = authSchema.parse({
    ...config.auth,
    senders: [{ name: 'default', token: sender }],
    operators: [{ ...GENERATED_OPERATOR, token: operator }],
  });
  return { ...config, auth, secrets: [...config.secrets, sender, operator] };
}

function tokenIn(file: string): string {
  if (!existsSync(file)) {
    // Renamed into place, so that a crash cannot leave half a token.
    writeFileSync(`${file}.new`, randomBytes(24).toString('hex'), { mode: 0o600, flush: true });
    renameSync(`${file}.new`, file);
  }
  const token = decodeFile(readFileSync(file)).trim();
  if (!token) throw new Error(`${file} is empty; delete it, and the next start makes a new token`);
  return token;
}
