import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { shipped } from '../../src/base/shipped.js';

const guide = readFileSync(shipped('docs/architecture.md'), 'utf8');
const table = /^## Layers$(.*?)^## /ms.exec(guide)[1];
const layers = [...table.matchAll(/^\| (`.*?`) \|/gm)].flatMap(([, names]) => names.replaceAll('`', '').split(', '));
const files = readdirSync(shipped('src'), { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));

const layerOf = (file) => file.split('/')[0].replace(/\.js$/, '.ts');

/** Types and `import()` count too. */
function importsOf(file) {
  const source = readFileSync(shipped(`src/${file}`), 'utf8');
  return [...source.matchAll(/(?:from |import[ (])'(\.[^']*)'/g)].map(([, path]) => join(dirname(file), path));
}

describe('the layers in docs/architecture.md', () => {
  test('are all that src/ holds', () => {
    expect(layers.toSorted()).toEqual([...new Set(files.map(layerOf))].sort());
  });

  test('import only from those listed before them', () => {
    const rank = (file) => layers.indexOf(layerOf(file));
    const imports = files.flatMap((file) => importsOf(file).map((imported) => ({ file, imported })));
    expect(imports).toContainEqual({ file: 'app.ts', imported: 'notify/channels/slack/index.js' });
    expect(imports.filter(({ file, imported }) => rank(imported) > rank(file))).toEqual([]);
  });
});
