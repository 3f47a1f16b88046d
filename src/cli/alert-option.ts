import { readAlertFile, type SavedAlerts } from '../alerts/saved-alerts.js';
import type { Config } from '../config/types.js';
import { UsageError } from './terminal.js';

/** The alerts of `--alert FILE`, where `-` is stdin. */
export async function readAlertOption(path: string, { server }: Config): Promise<SavedAlerts> {
  const stdin = path === '-' ? process.stdin : undefined;
  try {
    return await readAlertFile(stdin ? 'stdin' : path, server.max_body_bytes, Date.now(), stdin);
  } catch (cause) {
    throw new UsageError('--alert cannot be read', { cause });
  }
}
