import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { unreadable } from '../base/yaml/files.js';
import { LoadError } from '../base/yaml/index.js';

export const YAML_FILE = /\.ya?ml$/i;
export const TEST_FILE = /\.test\.ya?ml$/i;

/** Each file once, however many links lead to it. */
export function findYamlFiles(dir: string, seen: Set<string> = new Set()): string[] {
  const isNew = (path: string): boolean => seen.size < seen.add(realpathSync.native(path)).size;
  try {
    if (!isNew(dir)) return [];
    // Hidden names cover editors' lock files, and the `..data` folders behind a ConfigMap's links.
    const names = readdirSync(dir).filter((name) => !name.startsWith('.') && name !== 'lost+found');
    return names.sort().flatMap((name) => {
      const path = join(dir, name);
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats?.isDirectory()) return findYamlFiles(path, seen);
      // A broken link is kept, so that reading it says what is wrong.
      return YAML_FILE.test(name) && (!stats || isNew(path)) ? [path] : [];
    });
  } catch (error) {
    throw error instanceof LoadError ? error : unreadable(dir, 'folder', error);
  }
}
