import type { RunInput } from '../../engine/host.js';
import { INPUT_KEY, readJournal } from '../../store/queries/runs.js';
import type { Db } from '../../store/store.js';
import type { Tables } from '../../store/tables.js';

export function journalRow(runId: string, key: string | typeof INPUT_KEY, value: unknown): Tables['journal'] {
  return { run_id: runId, key: JSON.stringify(key), value: JSON.stringify(value ?? null) };
}

export interface Past {
  input: RunInput;
  past: ReadonlyMap<string, unknown>;
}

/** Null for a run that has not begun, or has ended. */
export async function readPast(db: Db, runId: string): Promise<Past | null> {
  const rows = await readJournal(db, { run: runId });
  const past = new Map<unknown, unknown>(rows.map(({ key, value }) => [JSON.parse(key), JSON.parse(value)]));
  const input = past.get(INPUT_KEY) as RunInput | undefined;
  past.delete(INPUT_KEY);
  return input ? { input, past: past as Map<string, unknown> } : null;
}
