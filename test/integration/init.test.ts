import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { examine } from '../../src/cli/doctor/examine.js';
import { PASSWORD, sqlOn, startPostgres } from '../support/postgres.js';
import { freePort, requireProgram } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { createSite } from '../support/site.js';
import { runCommand, startTocsin } from '../support/tocsin.js';
import { use } from '../support/use.js';
import { run, start } from './package/programs.js';

test('the receiver that init writes is accepted by amtool, and delivers from a real Alertmanager', async () => {
  const amtool = requireProgram('amtool', 'prometheus-alertmanager');
  const { dir, write } = await use(scratch());
  const read = (name) => readFileSync(join(dir, name), 'utf8');
  await runCommand(['init', dir]);
  const file = join(dir, 'senders/alertmanager.yaml');
  await run(amtool, ['check-config', file]);
  const receivers = (alertname) =>
    run(amtool, ['config', 'routes', 'test', `--config.file=${file}`, `alertname=${alertname}`]);
  expect([await receivers('DiskFull'), await receivers('TocsinDown')]).toEqual(['tocsin,on-call\n', 'on-call\n']);

  const tocsin = await use(startTocsin({ site: { dir, configFile: 'config/tocsin.yaml' }, env: { TOCSIN_PORT: '0' } }));
  const text = read('senders/alertmanager.yaml');
  write(
    'senders/alertmanager.yaml',
    text.replace('http://127.0.0.1:8480', tocsin.url).replace('wait: 30s', 'wait: 0s'),
  );
  const address = `127.0.0.1:${await freePort()}`;
  const flags = [`--web.listen-address=${address}`, '--cluster.listen-address=', `--storage.path=${dir}/alertmanager`];
  const program = requireProgram('prometheus-alertmanager', 'prometheus-alertmanager');
  const alertmanager = await use(start(program, [`--config.file=${file}`, ...flags]));
  await alertmanager.until('an alert to be taken', () =>
    run(amtool, ['alert', 'add', `--alertmanager.url=http://${address}`, 'alertname=DiskFull']).then(() => true),
  );
  const token = read('data/operator.token');
  const incidents = async () => (await tocsin.request('GET', '/api/incidents', { token })).body.items[0];
  expect(await alertmanager.until('an incident', incidents)).toMatchObject({ pipeline: 'triage', sender: 'default' });
}, 90_000);

test('doctor names what is wrong with a PostgreSQL database, and leaves a sound one as it was', async () => {
  const postgres = await use(startPostgres());
  const doctor = async (url) => {
    const site = await use(createSite({ config: { database: { url } } }));
    const findings = await examine({ config: site.configFile, timeout: 20 }, {});
    expect(JSON.stringify(findings)).not.toContain(PASSWORD);
    const { status, detail, cure } = findings.find(({ check }) => check === 'database');
    return `${status}: ${detail}; ${cure}`;
  };
  const url = postgres.createDatabase();
  expect(await doctor(url)).toMatch(/^ok: .* at the first start/);
  expect(await sqlOn(url, "select 1 from pg_tables where schemaname = 'public'")).toEqual([]);
  await use(startTocsin({ config: { database: { url } } }));
  expect(await doctor(url)).toMatch(/^ok: .* can be written/);

  await sqlOn(url, `create role reader login password '${PASSWORD}'`);
  expect(await doctor(url.replace('tocsin:', 'reader:'))).toMatch(/^failed: .*permission denied.*the owner/);
  expect(await doctor(url.replace(PASSWORD, `${PASSWORD}-2`))).toMatch(/^failed: .*authentication failed.*password/);
  expect(await doctor(url.replace(PASSWORD, `${PASSWORD}#/`))).toMatch(/^failed: .*percent-encode/);
  expect(await doctor(`${url}_gone`)).toMatch(/^failed: .*does not exist; create the database/);
  expect(await doctor(`${url}?options=-c%20default_transaction_read_only%3Don`)).toMatch(
    /^failed: .*read-only.*primary/,
  );
  expect(await doctor(postgres.createDatabase(['-E', 'LATIN1', '-T', 'template0']))).toMatch(
    /^failed: .*encoding UTF8/,
  );
}, 90_000);
