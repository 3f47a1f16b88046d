import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { clientOf } from '../../support/client.js';
import { scratch } from '../../support/scratch.js';
import { startTarget } from '../../support/target.js';
import { BIN } from '../../support/tocsin.js';
import { until } from '../../support/until.js';
import { use } from '../../support/use.js';

test.concurrent('the demo tells its whole story on a taken port, uses nothing of the user, and cleans up', async () => {
  const neighbour = await use(startTarget());
  const { dir: cwd } = await use(scratch({ 'config/tocsin.yaml': 'not: [valid' }));
  const { dir: TMPDIR } = await use(scratch());
  const env = {
    TMPDIR,
    TOCSIN_CONFIG: 'config/tocsin.yaml',
    HTTP_PROXY: neighbour.url,
    OTEL_EXPORTER_OTLP_ENDPOINT: neighbour.url,
  };
  const child = spawn(process.execPath, [BIN, 'demo', '--port', new URL(neighbour.url).port], { cwd, env });
  await use({ close: () => child.kill('SIGKILL') });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const said = (pattern) => until(`the demo to say ${pattern}`, () => pattern.exec(output));

  const [, url, token] = await said(/(http:\S+)\/#token=(\S+)/);
  const { request, post } = clientOf(() => url);
  const get = async (path) => (await request('GET', path, { token })).body;
  const decide = async (decision) => {
    const pending = await until('an approval', async () => (await get('/api/approvals?status=pending')).items[0]);
    await post(`/api/approvals/${pending.id}`, { decision }, token);
    return pending;
  };

  await said(/approval is waiting/);
  const { incident_id } = await decide('reject');
  await said(/aborted, and nothing was sent/);
  await post(`/api/incidents/${incident_id}/rerun`, undefined, token);
  await decide('approve');
  await said(/whole story/);
  expect(output).toContain('fanned out over 3 services');
  expect(output).toContain('one outage with HighErrorRate: [scripted] storefront is healthy');
  expect(output).toContain('escalated: confidence 0.35 is below 0.75');
  expect(output).toMatch(
    /found with no model: Deployment checkout.*\n.*postgres:\/\/checkout:\[redacted\]@payments-db/,
  );
  expect(output).toContain('Began to roll Deployment shop/checkout back from revision 2 to 1');
  expect(output).toMatch(/checked with one query: .* is 0\.00\d+\. The run is completed/);
  expect(await get(`/api/incidents/${incident_id}`)).toMatchObject({ status: 'resolved' });
  const [{ id }] = (await get('/api/runs?pipeline=demo-fan-out')).items;
  for (const { output } of (await get(`/api/runs/${id}`)).steps) expect(output.summary).toContain('[scripted]');

  expect(readdirSync(TMPDIR)).toHaveLength(1);
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect([readdirSync(TMPDIR), readdirSync(cwd), neighbour.requests]).toEqual([[], ['config'], []]);
});
