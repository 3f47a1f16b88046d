import { exec, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { launchChromium } from '../console/browser.js';
import { BIN } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();

test('a newcomer follows the demo: sees a track record, moves a threshold and replays it', async () => {
  const demo = spawn(process.execPath, [BIN, 'demo', '--port', '0'], { env: {} });
  await use({ close: () => demo.kill('SIGINT') && once(demo, 'exit') });
  let output = '';
  demo.stdout.on('data', (text) => (output += text));
  const browser = await use(launchChromium());
  const [, link, from, to, file, command] = await until(
    'the demo to say what to do',
    () => /(http:\S+#token=\S+)[^]*confidence_threshold from (\S+) to (\S+) in (.*)\n.*\n +(.*)\n/.exec(output),
    60_000,
  );
  expect(output).toContain('whose answers and marks are scripted');

  const page = await browser.newPage();
  await page.goto(link);
  await page.getByRole('link', { name: 'Pipelines', exact: true }).click();
  await page.getByRole('link', { name: 'demo-history' }).first().click();
  await page.getByLabel('How often explain was right at each score').waitFor();
  expect(await page.locator('figure.record').textContent()).toContain('right 46 of 57 times');

  writeFileSync(file, readFileSync(file, 'utf8').replace(`threshold: ${from}`, `threshold: ${to}`));
  const { stdout } = await promisify(exec)(command);
  expect(stdout).toContain('11 runs: completed → escalated at explain');
  expect(stdout).toMatch(/Marked right +46 +44 +39\nMarked wrong +11 +6 +1\n[^]*\$0\.99[^]*cost nothing/);
}, 120_000);
