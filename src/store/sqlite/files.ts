// The files of a SQLite database: one process has them, and they must still be there for a commit to count.
import { closeSync, existsSync, mkdirSync, openSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { messageOf } from '../../base/text.js';
import { StoreUnavailable } from '../store.js';

export type Database = InstanceType<typeof DatabaseSync>;

export const BUSY = 5;

/** The driver gives no code when a statement that returns rows fails, only SQLite's fixed words for it. */
const CODES = new Map([
  ['database is locked', BUSY],
  ['out of memory', 7],
  ['disk I/O error', 10],
  ['database disk image is malformed', 11],
  ['database or disk is full', 13],
  ['file is not a database', 26],
]);

export function codeOf(error: unknown): number {
  return ((error as { errcode?: number }).errcode ?? CODES.get(messageOf(error)) ?? 0) & 0xff;
}

/** Another tocsin process has this SQLite file open. */
export class DatabaseInUse extends StoreUnavailable {}

export class SqliteFiles {
  /** With every symlink resolved, so that all names of the file lead to one lock. */
  readonly path: string;
  private lock: Database;
  private lockInode: bigint | undefined;
  private readonly inodes = new Map<string, bigint | undefined>();

  constructor(name: string) {
    mkdirSync(dirname(name), { recursive: true, mode: 0o700 });
    // It holds alert text and the OpenClaw device key; SQLite gives its other files the same mode.
    if (!existsSync(name)) closeSync(openSync(name, 'a', 0o600));
    this.path = realpathSync(name);
    // Each hard link would get a lock and a log of its own, so here nobody else may have the file open.
    if (statSync(this.path).nlink > 1) this.exclusively(this.path, '').close();
    this.lock = this.takeLock();
  }

  /** Call it once SQLite has opened the database and its log. */
  noteOpened(): void {
    for (const file of [this.path, `${this.path}-wal`]) this.inodes.set(file, inodeOf(file));
  }

  /** SQLite goes on writing to a file that was deleted, and all of it is gone at the next start. */
  requirePresent(): void {
    for (const [file, inode] of this.inodes) {
      if (inodeOf(file) === inode) continue;
      const cure = 'put it back, or restart tocsin to go on with what is there now';
      throw new StoreUnavailable(`the database file ${file} was deleted, moved or replaced: ${cure}`);
    }
    if (inodeOf(`${this.path}.lock`) === this.lockInode) return;
    const deleted = this.lock;
    this.lock = this.takeLock();
    deleted.close();
  }

  release(): void {
    this.lock.close();
  }

  /** The lock is on a file of its own, so that backups can still read the database. The kernel frees it on a crash. */
  private takeLock(): Database {
    const lock = this.exclusively(`${this.path}.lock`, 'pragma journal_mode = off;');
    this.lockInode = inodeOf(`${this.path}.lock`);
    return lock;
  }

  private exclusively(file: string, setup: string): Database {
    const db = new DatabaseSync(file);
    try {
      db.exec(`${setup} pragma locking_mode = exclusive; begin exclusive`);
      return db;
    } catch (error) {
      db.close();
      if (codeOf(error) !== BUSY) throw error;
      const cure = 'stop it, or use PostgreSQL for several replicas';
      throw new DatabaseInUse(`another tocsin process is using ${this.path}; ${cure}`);
    }
  }
}

function inodeOf(file: string): bigint | undefined {
  try {
    return statSync(file, { bigint: true }).ino;
  } catch {
    return undefined;
  }
}
