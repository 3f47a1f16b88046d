// What the benchmarks that score a source on recorded incidents share.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { brotliDecompressSync } from 'node:zlib';

const built = (path) => import(pathToFileURL(resolve('dist', path)).href);

/** From the folder that the command line names. Each of `lines` is a case, as JSON. */
export function readRecorded(script) {
  const [dir] = process.argv.slice(2);
  if (!dir) throw new Error(`usage: npm run ${script} -- FOLDER, which holds cases.jsonl.br and truth.json`);
  const text = brotliDecompressSync(readFileSync(join(dir, 'cases.jsonl.br'))).toString();
  return { lines: text.trim().split('\n'), truth: JSON.parse(readFileSync(join(dir, 'truth.json'), 'utf8')) };
}

export const halfOf = (id) => (createHash('sha256').update(id).digest()[0] % 2 ? 'Held-out half' : 'Development half');

export async function builtSource(kind, settings) {
  const { createSource } = await built(`executors/sources/${kind}/index.js`);
  const { Network } = await built('base/connections.js');
  const { Masker } = await built('base/masker.js');
  const { systemClock } = await built('base/clock.js');
  return createSource(settings, { clock: systemClock, masker: new Masker(), network: new Network({}) });
}
