// `tocsin run` and `tocsin replay` on a real terminal, which `script` provides.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { requireProgram } from '../support/programs.js';
import { answer, startProvider } from '../support/provider.js';
import { createSite } from '../support/site.js';
import { startTarget } from '../support/target.js';
import { BIN, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

let target, site, child;

beforeEach(async () => {
  target = await startTarget();
  const request = { method: 'POST', url: `${target.url}/{{ item }}`, json: { token: '${TOKEN}' } };
  const steps = [
    { name: 'ok', executor: 'human', prompt_template: 'Restart {{ item }}? {{ summary }}' },
    { name: 'restart', executor: 'http', executor_config: request },
  ];
  site = createSite({
    pipelines: { p: { steps: [{ fan_out: { name: 'each', over: ['cart', 'search'], steps } }] } },
    files: { 'alert.json': JSON.stringify({ labels: {}, annotations: { summary: '\x1b]0;title\x07' } }) },
  });
});

afterEach(async () => {
  child?.kill('SIGKILL');
  await target.close();
  site.remove();
});

function onTerminal(args, cwd = site.dir) {
  const command = `exec "${process.execPath}" "${BIN}" ${args}`;
  const env = { PATH: process.env.PATH, TERM: 'xterm', TOKEN: 'a-long-secret' };
  child = spawn(requireProgram('script', 'bsdutils'), ['-qec', command, '/dev/null'], { cwd, env });
  let screen = '';
  let answered = 0;
  child.stdout.setEncoding('utf8').on('data', (text) => (screen += text));
  return {
    screen: () => screen,
    exited: once(child, 'close').then(([code]) => code),
    async answer(question, keys) {
      await until(question, () => screen.includes(`${question} [y/N]`));
      expect(screen.split('[y/N]')).toHaveLength(++answered + 1);
      child.stdin.write(keys);
    },
  };
}

test('it asks one question at a time, takes no answer typed ahead, and sends only what was confirmed', async () => {
  const terminal = onTerminal('run pipelines/p.yaml --alert alert.json');
  await terminal.answer('Approve each/0/ok?', 'y\ny\n');
  await terminal.answer('Approve each/1/ok?', 'yes\n');
  expect(target.requests).toEqual([]);
  await terminal.answer('Really send each/0/restart?', 'y\n');
  await terminal.answer('Really send each/1/restart?', '\n');

  expect(await terminal.exited).toBe(1);
  expect(target.requests).toMatchObject([{ url: '/cart', body: '{"token":"a-long-secret"}' }]);
  expect(terminal.screen()).toContain(`url: "${target.url}/search"`);
  expect(terminal.screen()).toContain('it was declined at the terminal, so "each/1/restart" was not sent');
  expect(terminal.screen()).not.toContain('a-long-secret');
  expect(terminal.screen()).not.toContain('\x1b]');
});

test('it can ask when the alert came through stdin, and Ctrl-C at a question cancels', async () => {
  const terminal = onTerminal('run pipelines/p.yaml --alert - < alert.json');
  await terminal.answer('Approve each/0/ok?', '\x03');
  expect(await terminal.exited).toBe(1);
  expect(terminal.screen()).toContain('Status: cancelled');
  expect(target.requests).toEqual([]);
});

test('a replay shows its estimate, and asks a model only after a yes', async () => {
  const provider = await use(startProvider(() => answer(0.9, 'A bad deploy.')));
  const look = { name: 'look', executor: 'agent', executor_config: { agent: 'sre' }, prompt_template: 'Why?' };
  const config = {
    providers: { main: { type: 'openai_compatible', base_url: provider.url } },
    agents: { sre: { model: 'main/local' } },
  };
  const tocsin = await use(startTocsin({ config, pipelines: { p: { steps: [look] } } }));
  await tocsin.ended((await tocsin.post('/api/runs', { pipeline: 'p' })).body.id);
  const { dir, configFile } = tocsin.site;
  writeFileSync(`${dir}/p.yaml`, JSON.stringify({ steps: [{ ...look, prompt_template: 'Why, really?' }] }));

  for (const [keys, requests, outcome] of [
    ['\n', 1, '1 unanswered'],
    ['y\n', 2, '1 the same'],
  ]) {
    const terminal = onTerminal(`replay p.yaml --ask-models --config "${configFile}"`, dir);
    await terminal.answer('Go on?', keys);
    expect(await terminal.exited).toBe(0);
    expect(terminal.screen()).toMatch(new RegExp(`about 1 call for 1 run[^]*Go on[^]*${outcome}`));
    expect(provider.requests).toHaveLength(requests);
  }
}, 90_000);
