import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import { loadConfig } from '../../../src/config/load.js';
import { scratch } from '../../support/scratch.js';
import { runCommand } from '../../support/tocsin.js';
import { use } from '../../support/use.js';

test.concurrent('what init writes passes its tests, until a pipeline is broken', async () => {
  const { dir: cwd, write } = await use(scratch());
  const read = (name) => readFileSync(join(cwd, name), 'utf8');
  const { created } = JSON.parse((await runCommand(['init', '--json'], { cwd })).stdout);

  const hinted = created.filter((name) => /^(config|pipelines)\//.test(name) && !name.includes('.test.'));
  expect(hinted.length).toBeGreaterThan(1);
  for (const name of hinted) {
    expect(existsSync(join(cwd, dirname(name), /\$schema=(\S+)/.exec(read(name))[1]))).toBe(true);
  }
  expect(read('.gitignore')).toContain('data/');
  expect(await runCommand(['test'], { cwd })).toMatchObject({ code: 0 });

  write('pipelines/triage.yaml', read('pipelines/triage.yaml').replace('threshold: 0.6', 'threshold: 1'));
  expect(await runCommand(['test', 'pipelines/triage.test.yaml'], { cwd })).toMatchObject({ code: 1 });
});

test.concurrent(
  "after init, doctor names what is still to connect, which is a fault only in a pipeline of one's own",
  async () => {
    const { dir: cwd, write } = await use(scratch());
    await runCommand(['init'], { cwd });
    const fresh = await runCommand(['doctor'], { cwd });
    expect([fresh.code, fresh.stdout]).toEqual([
      0,
      expect.stringMatching(/still to connect.*executors.gateway[^]*ANTHROPIC_API_KEY/),
    ]);

    write('pipelines/triage.yaml', readFileSync(join(cwd, 'pipelines/triage.yaml'), 'utf8').replace('0.6', '0.7'));
    write('pipelines/ask.yaml', 'steps: [{ name: ask, executor: human, executor_config: { approvers: [U1] } }]');
    const { code, stdout } = await runCommand(['doctor'], { cwd });
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(/failed .*U1 is in Slack, which is not set up[^]*failed +agents/),
    ]);
  },
);

test.concurrent('in a folder with nothing, the way out is named', async () => {
  const { dir: cwd } = await use(scratch());
  const { code, stdout } = await runCommand(['check'], { cwd });
  expect([code, stdout]).toEqual([1, expect.stringMatching(/^pipelines: .* does not exist.*--config.*tocsin init/)]);
});

test.concurrent('init leaves what is there alone, and still keeps the tokens out of git', async () => {
  const mine = { 'config/tocsin.yaml': 'mode: shadow', 'pipelines/mine.yaml': 'steps: []', '.gitignore': '*.log' };
  const { dir } = await use(scratch(mine));
  const { code, stdout } = await runCommand(['init', dir]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/kept +config\/tocsin.yaml/);
  for (const [name, text] of Object.entries(mine)) expect(readFileSync(join(dir, name), 'utf8')).toBe(text);
  expect(readdirSync(join(dir, 'pipelines'))).toEqual(['mine.yaml']);
  expect(readFileSync(join(dir, 'data/.gitignore'), 'utf8')).toBe('*\n');
});

test.concurrent('a config that init writes elsewhere still finds its pipelines and data', async () => {
  const { dir: cwd } = await use(scratch());
  await runCommand(['init', 'site', '--config', 'tocsin.yaml'], { cwd });
  expect(loadConfig({ path: 'tocsin.yaml', cwd, env: {} })).toMatchObject({
    pipelines_dir: join(cwd, 'site/pipelines'),
    database: { url: `sqlite:${join(cwd, 'site/data/tocsin.db')}` },
  });
});
