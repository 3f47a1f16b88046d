import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { scratch } from '../support/scratch.js';
import { use } from '../support/use.js';
import { run, start, userEnv } from './package/programs.js';

const SLOW_MS = 600_000;
const NPM_VERSIONS = [10, 11];
const LIBRARY_USER = `
import { runPipeline } from 'tocsin';
const { status } = await runPipeline(
  { steps: [{ name: 'look', executor: 'unsure' }] },
  { executors: { unsure: () => ({ confidence: 0.2, summary: 'no idea' }) } },
);
console.log(status);`;

let root;
let clone;
let tarball;

/** npm of this major version is first on its PATH, for the scripts that npm itself runs too. */
const envWith = (major) => ({ ...userEnv, PATH: `${join(root, `npm${major}/node_modules/.bin`)}:${userEnv.PATH}` });

beforeAll(async () => {
  root = (await use(scratch())).dir;
  clone = join(root, 'clone');
  const files = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of files.split('\0').filter(existsSync)) cpSync(file, join(clone, file));
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'Snapshot']]) {
    await run('git', args, { cwd: clone });
  }
  for (const major of NPM_VERSIONS) {
    await run('npm', ['install', '--prefix', join(root, `npm${major}`), `npm@${major}`], { cwd: root, env: userEnv });
  }
}, SLOW_MS);

test('without TypeScript, a production install goes through, and packing refuses', async () => {
  const options = { cwd: clone, env: userEnv };
  await run('npm', ['run', 'prepare'], options);
  await expect(run('npm', ['pack'], options)).rejects.toThrow('TypeScript is not installed');
});

test(
  'npm pack builds the package, and leaves out sources and secrets',
  async () => {
    symlinkSync(resolve('node_modules'), join(clone, 'node_modules'));
    for (const secret of ['deploy/.env', 'config/.env', 'data/sender.token']) cpSync('.npmrc', join(clone, secret));
    const [{ filename, files }] = JSON.parse(await run('npm', ['pack', '--json'], { cwd: clone, env: userEnv }));
    tarball = join(clone, filename);
    expect(files.filter(({ path }) => /^(src|test|data)\/|\.env$|tsbuildinfo/.test(path))).toEqual([]);
    expect(files.map(({ path }) => path)).toContain('dist/index.d.ts');
  },
  SLOW_MS,
);

async function installAndUse(source, major) {
  const cwd = join(root, `${source} and npm ${major}`);
  const env = envWith(major);
  mkdirSync(cwd);
  expect(await run('npm', ['--version'], { cwd, env })).toMatch(new RegExp(`^${major}\\.`));
  await run('npm', ['install', '--prefix', '.', source === 'a tarball' ? tarball : `git+file://${clone}`], {
    cwd,
    env,
  });
  expect(readdirSync(join(cwd, 'node_modules'))).not.toContain('typescript');

  const tocsin = join(cwd, 'node_modules/.bin/tocsin');
  for (const command of ['init', 'check', 'test']) await run(tocsin, [command], { cwd });
  expect(await run('node', ['--input-type=module'], { cwd, input: LIBRARY_USER })).toBe('escalated\n');

  const server = await use(start(tocsin, ['serve'], { cwd, env: { PATH: env.PATH, TOCSIN_PORT: '0' } }));
  const url = await server.until('tocsin to listen', async () => /on (http:[^\s"]+)/.exec(server.stdout)[1]);
  const body = new URLSearchParams({ token: readFileSync(join(cwd, 'data/operator.token'), 'utf8') });
  const signedIn = await fetch(`${url}/sign-in`, { method: 'POST', body, redirect: 'manual' });
  const headers = { cookie: signedIn.headers.get('set-cookie').split(';')[0] };
  const page = await (await fetch(`${url}/pipelines`, { headers })).text();
  expect(page).toContain('crash-loop-restart');
  const assets = [...page.matchAll(/"[./]*(console\/[\w.-]+\.(?:css|js|svg))[?"]/g)].map(([, path]) => path);
  expect(assets.length).toBeGreaterThan(1);
  for (const path of assets) expect([path, (await fetch(`${url}/${path}`)).status]).toEqual([path, 200]);
  expect(await server.close('SIGTERM')).toBe(0);

  const demo = await use(start(tocsin, ['demo', '--port', '0'], { cwd }));
  await demo.until('the approval', async () => demo.stdout.includes('approval is waiting'));
  expect(await demo.close('SIGINT')).toBe(0);
}

// Both versions at once, which halves the wait.
test.each(['a tarball', 'a git URL'])(
  'it installs from %s with npm 10 and 11, and works there',
  (source) => Promise.all(NPM_VERSIONS.map((major) => installAndUse(source, major))),
  SLOW_MS,
);
