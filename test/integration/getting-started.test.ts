// Follows docs/getting-started.md with the files that it prints, a real Prometheus, a real Alertmanager and Chromium.
// Only the ports and the token's path differ. The model is a stand-in.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { launchChromium } from '../console/browser.js';
import { freePort, requireProgram } from '../support/programs.js';
import { startPrometheus } from '../support/prometheus.js';
import { answer, startProvider } from '../support/provider.js';
import { scratch } from '../support/scratch.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { use } from '../support/use.js';
import { start } from './package/programs.js';

const GUIDE = readFileSync('docs/getting-started.md', 'utf8');

test('the guide leads from nothing to an approved restart, which resolves the alert', async () => {
  const { dir, write, remove } = scratch();
  await use({ close: remove });
  const [port, drillPort, alertmanager] = [await freePort(), await freePort(), `127.0.0.1:${await freePort()}`];
  const printed = (name) =>
    new RegExp(`^(?:#|//) ${name}\n(.*?)^\`\`\``, 'ms')
      .exec(GUIDE)[1]
      .replace(/\b84[89]0\b/g, (written) => (written === '8480' ? port : drillPort))
      .replace('/etc/alertmanager', join(dir, 'data'));

  const drill = await use(start(process.execPath, [write('drill.mjs', printed('drill.mjs'))]));
  const prometheus = await use(
    startPrometheus({
      config: {
        alerting: { alertmanagers: [{ static_configs: [{ targets: [alertmanager] }] }] },
        ...parse(printed('prometheus.yml')),
      },
      files: { 'drill-rules.yml': printed('drill-rules.yml') },
    }),
  );
  const model = await use(startProvider(() => answer(0.4, 'Perhaps a lock is held.')));
  const env = {
    PROMETHEUS_URL: prometheus.url,
    ANTHROPIC_API_KEY: 'stand-in-key',
    ANTHROPIC_BASE_URL: model.url,
    TOCSIN_PORT: String(port),
  };
  const command = (name) => runCommand([name], { cwd: dir, env });
  await command('init');
  expect((await command('doctor')).stdout).toContain('0 faults');
  const tocsin = await use(startTocsin({ env, site: { dir, configFile: 'config/tocsin.yaml' } }));

  const { route, receivers } = parse(printed('alertmanager.yml'));
  const routing = { route: { receiver: 'pager', ...route }, receivers: [{ name: 'pager' }, ...receivers] };
  await use(
    start(requireProgram('prometheus-alertmanager', 'prometheus-alertmanager'), [
      `--config.file=${write('alertmanager.yml', stringify(routing))}`,
      `--web.listen-address=${alertmanager}`,
      `--storage.path=${dir}/alertmanager`,
      '--cluster.listen-address=',
    ]),
  );
  write('pipelines/drill.yaml', printed('pipelines/drill.yaml'));
  expect((await command('check')).stdout).toContain('side effect restart (http): guarded by ask');
  await drill.until('the drill', () => fetch(`http://127.0.0.1:${drillPort}/break`, { method: 'POST' }));

  const page = await (await use(launchChromium())).newPage();
  page.setDefaultTimeout(60_000);
  await page.goto(tocsin.url);
  await page.getByLabel('Token').fill(readFileSync(join(dir, 'data/operator.token'), 'utf8'));
  await page.getByRole('button', { name: 'Sign in' }).click();
  await page.getByRole('link', { name: 'Review' }).click();
  await page.getByText('Restart drill? Perhaps a lock is held.').first().waitFor();
  expect(await page.locator('#preview').innerText()).toContain(`127.0.0.1:${drillPort}/restart/drill`);
  expect(model.requests[0].prompt).toContain('3 workers of the drill service are stuck.');
  expect(drill.stdout).toBe('POST /break\n');

  await page.getByRole('button', { name: 'Approve' }).click();
  await until('the restart', () => drill.stdout.includes('restart'));
  await page.goto(`${tocsin.url}/incidents?status=resolved`);
  await page.getByRole('link', { name: 'DrillStuck' }).waitFor();
  expect(drill.stdout).toBe('POST /break\nPOST /restart/drill\n');
}, 180_000);
