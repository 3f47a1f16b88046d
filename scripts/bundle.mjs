// The last part of the build: it replaces dist/cli/main.js with a bundle of the command. Node spends most of a start on
// finding and linking files, and keeps their text in memory. The library, dist/index.js, stays as tsc wrote it.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

/** As deep in the package as src/base, which is what src/base/shipped.ts counts on. */
const CHUNKS = 'dist/bundle';
/** What a start, Slack or a source waits for. Other dependencies load from node_modules. */
const BUNDLED = [
  '@kubernetes/client-node',
  '@opentelemetry/api',
  '@slack/bolt',
  '@slack/web-api',
  'axios',
  'commander',
  'express',
  'fastest-levenshtein',
  'kysely',
  'marked',
  'nunjucks',
  'openid-client',
  'prom-client',
  're2js',
  'undici',
  'uuid',
  'winston',
  'yaml',
  'zod',
];

/** Large parts of libraries that tocsin does not use, and that a bundler cannot tell to be unused. */
const leaveOutUnused = {
  name: 'leave out unused',
  setup({ onLoad, onResolve }) {
    onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: "export { default as en } from './en.js';" }));
    // All of undici would also load Node's own copy of it. Slack's socket still gets the whole.
    onResolve({ filter: /^undici$/ }, ({ importer }) =>
      importer.endsWith('fetch-pool.ts') ? { path: 'undici', namespace: 'fetch only' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'fetch only' }, () => ({
      contents: `export { default as Agent } from 'undici/lib/dispatcher/agent.js';
        export { Response } from 'undici/lib/web/fetch/response.js';
        export { fetch } from 'undici/lib/web/fetch/index.js';`,
      resolveDir: '.',
    }));
    // The Kubernetes client's generated API. It stays if anything is imported from it.
    onResolve({ filter: /^\.\/(models\/all|types\/ObjectParamAPI)\.js$/ }, ({ path, resolveDir }) =>
      /@kubernetes.client-node/.test(resolveDir) ? { path: join(resolveDir, path), sideEffects: false } : undefined,
    );
  },
};

/** As code, these would be a fifth of what a start parses. The character sets are then not even read. */
const keepTablesAsFiles = {
  name: 'keep tables as files',
  setup({ onLoad }) {
    onLoad({ filter: /(iconv-lite|mime-db).*\.json$/ }, ({ path }) => ({ contents: readFileSync(path), loader: 'copy' }));
  },
};

const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

const { metafile } = await build({
  entryPoints: { 'cli/main': 'src/cli/main.ts' },
  outdir: 'dist',
  chunkNames: 'bundle/[name]-[hash]',
  assetNames: 'bundle/[name]-[hash]',
  bundle: true,
  splitting: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  external: Object.keys(manifestOf('.').dependencies).filter((name) => !BUNDLED.includes(name)),
  // CommonJS libraries need it for Node's own modules.
  banner: {
    js: "import { createRequire as requireAt } from 'node:module'; const require = requireAt(import.meta.url);",
  },
  // Names stay, for stack traces and profiles.
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: 'none',
  alias: {
    // tocsin takes only KubeConfig from it.
    '@kubernetes/client-node': '@kubernetes/client-node/dist/config.js',
    // Its node-fetch loads this, and then prefers Node's own.
    'whatwg-url': 'url',
  },
  plugins: [leaveOutUnused, keepTablesAsFiles],
  metafile: true,
});

for (const file of readdirSync(CHUNKS)) {
  if (!(`${CHUNKS}/${file}` in metafile.outputs)) rmSync(join(CHUNKS, file));
}

function noticeOf(folder) {
  const { name, version, license } = manifestOf(folder);
  const files = readdirSync(folder).filter((file) => /^(licen[sc]e|notice)/i.test(file));
  return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(join(folder, file), 'utf8'))].join(
    '\n\n',
  );
}

const folders = Object.keys(metafile.inputs).flatMap((file) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
writeFileSync(join(CHUNKS, 'LICENSES.txt'), [...new Set(folders)].sort().map(noticeOf).join('\n\n-----\n\n'));
