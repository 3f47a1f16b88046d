import { cpSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { payload } from '../support/alerts.js';
import { scratch } from '../support/scratch.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';

test('the shipped files serve with no setting, make their tokens, and say what is missing', async () => {
  const folder = scratch();
  for (const dir of ['config', 'pipelines']) cpSync(dir, join(folder.dir, dir), { recursive: true });
  const site = { ...folder, configFile: join(folder.dir, 'config/tocsin.yaml') };
  const env = { TOCSIN_PORT: '0' };
  const tocsin = await startTocsin({ site, env });
  try {
    const files = ['sender', 'operator'].map((name) => join(folder.dir, `data/${name}.token`));
    const [sender, operator] = files.map((file) => readFileSync(file, 'utf8'));
    expect([...files, join(folder.dir, 'data/tocsin.db')].map((file) => statSync(file).mode & 0o777)).toEqual([
      0o600, 0o600, 0o600,
    ]);
    await until('the welcome', () => /cat data\/sender.token[^]*Connect agents[^]*Connect Slack/.test(tocsin.output()));

    const { body } = await tocsin.request('POST', '/webhook', {
      token: sender,
      body: payload('alertmanager/01-single-firing'),
    });
    const run = () => tocsin.request('GET', `/api/runs/${body.incidents[0].run_id}`, { token: operator });
    await until('the run to fail', async () => (await run()).body.status === 'failed');
    await until('the log to say why', () => /checkout[^]*api_key/.test(tocsin.output()));
    expect([sender, operator].filter((token) => tocsin.output().includes(token))).toEqual([]);

    expect(await runCommand(['serve'], { cwd: folder.dir, env })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('another tocsin process'),
    });

    folder.write(
      'pipelines/extra.yaml',
      'steps: [{ name: get, executor: http, executor_config: { url: "${NEW_URL}" } }]',
    );
    tocsin.signal('SIGHUP');
    await until('the reload', () => /extra lacks NEW_URL[^]*loaded 5 pipelines.*SIGHUP/.test(tocsin.output()));
    expect(await tocsin.kill('SIGTERM')).toBe(0);
    await tocsin.start();
    expect((await run()).status).toBe(200);
  } finally {
    await tocsin.close();
    folder.remove();
  }
});

test('with no good set of pipelines, or wrong usage, it does not start', async () => {
  const folder = scratch({ 'pipelines/bad.yaml': 'stepz: []' });
  const [bad, wrong] = await Promise.all([
    runCommand(['serve'], { cwd: folder.dir }),
    runCommand(['serve', '--prot'], { cwd: folder.dir }),
  ]);
  expect(bad).toMatchObject({ code: 1, stderr: expect.stringMatching(/bad.yaml:1:1.*steps/) });
  expect(wrong.code).toBe(2);
  folder.remove();
});
