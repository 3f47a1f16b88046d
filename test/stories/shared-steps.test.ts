import { readFileSync } from 'node:fs';
import { expect, jest, test } from '@jest/globals';
import { firing, group } from '../support/alerts.js';
import { signIn } from '../support/console.js';
import { startTarget } from '../support/target.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { until } from '../support/until.js';
import { closeAfterEach, use } from '../support/use.js';

closeAfterEach();
jest.setTimeout(90_000);

const shared = (verb) => `params: { what: null, approvers: null }
steps:
  - { name: ask, executor: human, executor_config: { approvers: "{{ approvers }}" }, prompt_template: "{{ what }}?" }
  - { name: send, executor: http, executor_config: { method: POST, url: "\${OPS_URL}/${verb}/{{ what }}" } }
`;
const fix = (name, what) => ({ use: 'fix', name, with: { what, approvers: ['operator:oncall'] } });
const service = "{{ labels.instance | regex_replace(':[0-9]+$') }}";

test('a run keeps its shared steps through an edit, a broken file and a restart', async () => {
  const target = await use(startTarget());
  const tocsin = await use(
    startTocsin({
      env: { OPS_URL: target.url },
      files: { 'steps/fix.yaml': shared('restart') },
      pipelines: { shop: { trigger: {}, steps: [fix('cache', `${service}-cache`), fix('app', service)] } },
    }),
  );
  const { site } = tocsin;
  const command = (...args) => runCommand([...args, '--config', site.configFile], { cwd: site.dir });
  const send = async (name) =>
    (await tocsin.send(group(name, [firing({ alertname: 'Down', instance: `${name}:80` })])))[0].run_id;
  const approve = async (run) => {
    for (const step of ['cache.ask', 'app.ask']) {
      const isIt = (each) => each.run_id === run && each.step === step;
      const { id } = await until(step, async () => (await tocsin.pendingApprovals()).find(isIt));
      await tocsin.post(`/api/approvals/${id}`, { decision: 'approve' });
    }
    return tocsin.ended(run);
  };

  const before = await send('cart');
  await tocsin.pendingApprovals();
  site.write('steps/fix.yaml', shared('drain'));
  await until('the reload', () => tocsin.output().includes('file change'));
  site.write('steps/fix.yaml', shared('drain').replace('executor: http', 'executor: htp'));
  await until('the refusal', () => /steps\/fix.yaml:4:\d+: .*used at pipelines\/shop.yaml:3:5/.test(tocsin.output()));
  await tocsin.kill();
  await tocsin.start();

  const old = await approve(before);
  const fresh = await approve(await send('mail'));
  expect([old.status, fresh.status, old.pipeline_sha256 === fresh.pipeline_sha256]).toEqual([
    'completed',
    'completed',
    false,
  ]);
  expect(target.requests.map(({ url }) => url)).toEqual([
    '/restart/cart-cache',
    '/restart/cart',
    '/drain/mail-cache',
    '/drain/mail',
  ]);

  const page = await signIn(tocsin.url);
  expect(await page('/pipelines/shop')).toMatch(/shared steps from <code>fix.*cache\.send.*Shared steps: fix/);
  expect(await page(`/runs/${before}`)).toContain('app.send');

  site.write('steps/fix.yaml', shared('restart'));
  expect(await command('export', before, '--output', 'pipelines/shop.test.yaml')).toMatchObject({
    code: 0,
    stderr: '',
  });
  expect(readFileSync(`${site.dir}/pipelines/shop.test.yaml`, 'utf8')).toContain('cache.send:');
  for (const args of [['test'], ['check', 'steps/fix.yaml'], ['route', 'a=b'], ['replay', 'pipelines/shop.yaml']]) {
    expect([args, await command(...args)]).toMatchObject([args, { code: 0 }]);
  }
});
