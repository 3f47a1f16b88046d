// Part of the build: tsc carries only the scripts over to dist/.
import { cpSync, readdirSync } from 'node:fs';

const source = new URL('./', import.meta.url);
const built = new URL('../../../../dist/web/console/browser/', import.meta.url);

for (const file of readdirSync(source)) {
  if (/\.(?:css|svg)$/.test(file)) cpSync(new URL(file, source), new URL(file, built));
}
