// `tocsin run` on a real terminal, which `script` provides.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { requireProgram } from '../support/programs.js';
import { createSite } from '../support/site.js';
import { startTarget } from '../support/target.js';
import { BIN } from '../support/tocsin.js';
import { until } from '../support/until.js';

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

function onTerminal(alertArgument) {
  const command = `exec "${process.execPath}" "${BIN}" run pipelines/p.yaml --alert ${alertArgument}`;
  const env = { PATH: process.env.PATH, TERM: 'xterm', TOKEN: 'a-long-secret' };
  child = spawn(requireProgram('script', 'bsdutils'), ['-qec', command, '/dev/null'], { cwd: site.dir, env });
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
  const terminal = onTerminal('alert.json');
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
  const terminal = onTerminal('- < alert.json');
  await terminal.answer('Approve each/0/ok?', '\x03');
  expect(await terminal.exited).toBe(1);
  expect(terminal.screen()).toContain('Status: cancelled');
  expect(target.requests).toEqual([]);
});
