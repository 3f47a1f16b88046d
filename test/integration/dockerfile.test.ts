// Follows the Dockerfile without a Docker engine: each stage is a folder, and this machine stands in for the base image.
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { expect, test } from '@jest/globals';
import { freePort } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { use } from '../support/use.js';
import { run, start, userEnv } from './package/programs.js';

const isRoot = process.getuid() === 0;

function linesOf(file) {
  const lines = readFileSync(file, 'utf8').replaceAll('\\\n', ' ').split('\n');
  return lines.filter((line) => line.trim() && !line.startsWith('#'));
}

function copyContext(dir) {
  const [everything, ...exceptions] = linesOf('.dockerignore');
  expect([everything, exceptions.filter((line) => !line.startsWith('!'))]).toEqual(['*', []]);
  for (const line of exceptions) cpSync(line.slice(1), join(dir, line.slice(1)), { recursive: true });
}

class Stage {
  env = {};
  workdir = '/';

  constructor(root, context, earlier) {
    Object.assign(this, { root, context, earlier });
    mkdirSync(join(root, 'usr/local/bin'), { recursive: true });
  }

  path = (path) => join(this.root, resolve(this.workdir, path));

  WORKDIR(dir) {
    this.workdir = dir;
    mkdirSync(this.path('.'), { recursive: true });
  }

  COPY(text) {
    const sources = text.split(/\s+/);
    const target = sources.pop();
    const from = sources[0].startsWith('--from=') ? this.earlier[sources.shift().split('=')[1]].root : this.context;
    for (const source of sources.map((each) => join(from, each))) {
      const isIntoFolder = target.endsWith('/') && statSync(source).isFile();
      cpSync(source, this.path(join(target, isIntoFolder ? basename(source) : '')), {
        recursive: true,
        verbatimSymlinks: true,
      });
    }
  }

  RUN(text) {
    // Every absolute path is moved under the stage's folder. Only root can give a file away.
    const moved = text.replace(/(?<=[\s="'>])\//g, `${this.root}/`);
    const script = isRoot ? moved : moved.replace(/chown \S+/g, `chown ${process.getuid()}`);
    return run('sh', ['-c', script], { cwd: this.path('.'), env: { ...userEnv, ...this.env } });
  }

  ENV = (text) => Object.assign(this.env, Object.fromEntries(text.split(/\s+/).map((pair) => pair.split('='))));
  USER = (text) => ([this.uid, this.gid] = text.split(':').map(Number));
  VOLUME = (text) => (this.volume = text);
  EXPOSE = (text) => (this.port = text);
  HEALTHCHECK = (text) => (this.healthCheck = JSON.parse(text.split(' CMD ')[1]));
  ENTRYPOINT = (text) => (this.entrypoint = JSON.parse(text));
  CMD = (text) => (this.command = JSON.parse(text));

  /** As `docker run` would. */
  start([command, ...args], env = {}) {
    const PATH = `${this.path('/usr/local/bin')}:${userEnv.PATH}`;
    const user = isRoot ? { uid: this.uid, gid: this.gid } : {};
    return start(command, args, { cwd: this.path('.'), env: { PATH, ...this.env, ...env }, ...user });
  }
}

async function build(dir) {
  const context = join(dir, 'context');
  copyContext(context);
  const stages = {};
  let stage;
  for (const line of linesOf('Dockerfile')) {
    const [, instruction, text] = /^(\w+) +(.*)/.exec(line);
    if (instruction === 'FROM') {
      const name = / AS (\w+)/.exec(text)?.[1] ?? 'image';
      stage = stages[name] = new Stage(join(dir, name), context, stages);
    } else await stage[instruction](text);
  }
  return stage;
}

test("the Dockerfile's steps make a service that is healthy, unprivileged, and stops on SIGTERM", async () => {
  const { dir } = await use(scratch());
  chmodSync(dir, 0o755);
  const image = await build(dir);
  expect(image.uid).toBeGreaterThan(0);
  expect(image.env).toMatchObject({ TOCSIN_HOST: '0.0.0.0', TOCSIN_PORT: image.port });
  expect(existsSync(image.path('node_modules/typescript'))).toBe(false);

  const env = { TOCSIN_HOST: '127.0.0.1', TOCSIN_PORT: String(await freePort()) };
  const isHealthy = async () => (await image.start(image.healthCheck, env).exited) === 0;
  expect(await isHealthy()).toBe(false);
  const service = await use(image.start([...image.entrypoint, ...image.command], env));
  await service.until('the health check to pass', isHealthy);
  expect(readdirSync(image.path(image.volume))).toEqual(expect.arrayContaining(['tocsin.db', 'sender.token']));
  expect((await fetch(`http://127.0.0.1:${env.TOCSIN_PORT}/console/console.css`)).status).toBe(200);

  const inside = async (args, variables) => {
    const program = image.start(['tocsin', ...args], variables);
    return { code: await program.exited, stdout: program.stdout };
  };
  expect((await inside(['doctor'])).stdout).toMatch(/ok +database: .* a running tocsin has it open/);
  expect(await inside(['init', 'data/site'])).toMatchObject({ code: 0 });
  expect(await inside(['test'])).toMatchObject({ code: 0 });

  expect(await service.close('SIGTERM')).toBe(0);
  expect(service.stdout).toContain('stopping on SIGTERM');

  chmodSync(image.path('data/tocsin.db'), 0o400);
  expect((await inside(['doctor'])).stdout).toMatch(/failed +database: .*permission denied.*\n.*write to the folder/);
}, 300_000);
