import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { LIMITS } from '../../../base/limits.js';
import { decodeFile } from '../../../base/small-file.js';
import { notSentError } from '../../errors.js';
import type { Runbook } from './text.js';

/** Other files, such as a token that lies in the same folder, are never read. */
const EXTENSION = /\.(?:md|markdown|txt|rst|adoc|html?)$/i;
const FOLDER_PAGE = /^(?:_?index|readme)$/;
const DEEPEST = 8;

const stemOf = (name: string): string => name.replace(EXTENSION, '').toLowerCase();

/** The file that the longest end of the link's path names, whatever its case and extension. Null if there is none. */
export async function readFromFolder(dir: string, segments: string[]): Promise<Runbook | null> {
  const root = await realpath(dir);
  for (let from = Math.max(0, segments.length - DEEPEST); from < segments.length; from++) {
    const path = await find(root, segments.slice(from));
    if (!path) continue;
    const real = await realpath(path);
    if (!real.startsWith(root + sep)) throw notSentError(`${path} is a link that leads out of ${dir}`);
    const stats = await stat(real);
    if (!stats.isFile()) continue;
    if (stats.size > LIMITS.runbookBytes) throw notSentError(`${path} is larger than ${LIMITS.runbookBytes} bytes`);
    return { text: decodeFile(await readFile(real)), isHtml: /\.html?$/i.test(path) };
  }
  return null;
}

/** Paths are made only of names that the folder lists, so nothing of the link goes into one. */
async function find(dir: string, [wanted, ...rest]: string[]): Promise<string | null> {
  const names = (await readdir(dir).catch(() => [])).filter((name) => !name.startsWith('.')).sort();
  const files = rest.length === 0 ? names.filter((name) => EXTENSION.test(name)) : [];
  const isWanted = (name: string): boolean =>
    wanted ? stemOf(name) === stemOf(wanted) : FOLDER_PAGE.test(stemOf(name));
  const file = files.find((name) => name === wanted) ?? files.find(isWanted);
  if (file) return join(dir, file);
  const folder = wanted && names.find((name) => name.toLowerCase() === wanted.toLowerCase());
  return folder ? find(join(dir, folder), rest) : null;
}
