// Compose itself reads the file. Its services then run as plain processes on loopback, each with a folder for its root.
import { cpSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { freePort, requireProgram } from '../../support/programs.js';
import { scratch } from '../../support/scratch.js';
import { startTarget } from '../../support/target.js';
import { BIN } from '../../support/tocsin.js';
import { use } from '../../support/use.js';
import { deployTool, run, start } from '../package/programs.js';

const SECRETS = { SENDER_TOKEN: 'a-sender-token', OPERATOR_TOKEN: 'an-operator-token', FALLBACK_SLACK_URL: 'a-url' };

/** What Compose makes of a copy of deploy/ with these values in its .env. */
async function composed(secrets) {
  const { dir, write } = await use(scratch());
  for (const folder of ['deploy', 'pipelines', 'steps']) cpSync(folder, join(dir, folder), { recursive: true });
  const lines = Object.entries(secrets).map((pair) => pair.join('='));
  write('deploy/.env', lines.join('\n'));
  const env = { HOME: dir, DOCKER_HOST: `unix://${dir}/no-engine` };
  const args = ['-f', 'deploy/compose.yaml', 'config', '--format', 'json'];
  return JSON.parse(await run(deployTool('docker-compose'), args, { cwd: dir, env }));
}

test.each(Object.keys(SECRETS))('Compose refuses to start without %s', async (name) => {
  await expect(composed({ ...SECRETS, [name]: '' })).rejects.toThrow(`required variable ${name} is missing`);
});

test('in the Compose stack an alert reaches tocsin, and news of its death goes past it', async () => {
  const fallback = await use(startTarget());
  const secrets = { ...SECRETS, FALLBACK_SLACK_URL: fallback.url };
  const { services, secrets: sources } = await composed(secrets);
  expect(Object.values(services).flatMap(({ ports }) => ports.map((port) => port.host_ip))).toEqual(
    Array(3).fill('127.0.0.1'),
  );

  const { dir, write } = await use(scratch());
  const ports = {};
  for (const name of Object.keys(services)) ports[name] = await freePort();
  const addressOf = (name) => `127.0.0.1:${ports[name]}`;
  const localised = (name, text) =>
    text
      .replace(/\b([a-z]+):(\d{4})\b/g, (_, host, port) => {
        expect(services[host].ports[0].target).toBe(Number(port));
        return addressOf(host);
      })
      .replace(/(?<=[ =])\/(?=etc\/|run\/|alertmanager|prometheus)/g, `${dir}/${name}/`)
      .replace(/\b(for|scrape_interval|evaluation_interval|group_wait|group_interval): \w+/g, '$1: 1s')
      .replace('host: 0.0.0.0', 'host: 127.0.0.1')
      .replace('port: 8480', `port: ${ports.tocsin}`);
  for (const [name, { volumes, secrets: mounted = [] }] of Object.entries(services)) {
    for (const { source, target } of volumes.filter(({ type }) => type === 'bind')) {
      for (const file of statSync(source).isDirectory() ? readdirSync(source) : ['']) {
        write(join(name, target, file), localised(name, readFileSync(join(source, file), 'utf8')));
      }
    }
    for (const { source, target } of mounted) write(join(name, target), secrets[sources[source].environment]);
  }
  // The one target that is down.
  const scrapes = 'prometheus/etc/prometheus/prometheus.yml';
  const broken = await use(startTarget(() => ({ status: 500 })));
  const job = `  - { job_name: broken, static_configs: [{ targets: ["${new URL(broken.url).host}"] }] }\n`;
  write(scrapes, readFileSync(join(dir, scrapes), 'utf8') + job);
  await run(requireProgram('promtool', 'prometheus'), ['check', 'config', join(dir, scrapes)]);

  const pairs = Object.entries(services.tocsin.environment).map(([name, value]) => [name, localised('tocsin', value)]);
  const tocsin = await use(
    start(process.execPath, [BIN, 'serve'], { cwd: `${dir}/tocsin/app`, env: Object.fromEntries(pairs) }),
  );
  await tocsin.until('tocsin to listen', () => fetch(`http://${addressOf('tocsin')}/readyz`));
  const up = (name, program) => {
    const flags = services[name].command.map((flag) => localised(name, flag));
    return use(start(requireProgram(program, program), [...flags, `--web.listen-address=${addressOf(name)}`]));
  };
  const alertmanager = await up('alertmanager', 'prometheus-alertmanager');
  const prometheus = await up('prometheus', 'prometheus');

  const headers = { authorization: `Bearer ${SECRETS.OPERATOR_TOKEN}` };
  const incidents = async () =>
    (await (await fetch(`http://${addressOf('tocsin')}/api/incidents`, { headers })).json()).items;
  await prometheus.until('an incident', async () => JSON.stringify(await incidents()).includes('cannot scrape broken'));
  expect(await incidents()).toMatchObject([{ sender: 'alertmanager', pipeline: 'triage' }]);

  const query = `http://${addressOf('prometheus')}/api/v1/query?query=${encodeURIComponent('up{job="tocsin"} == 1 unless on () ALERTS{alertname="TocsinDown"}')}`;
  await prometheus.until('tocsin to be seen up', async () => (await (await fetch(query)).json()).data.result.length);
  fallback.requests.length = 0;
  await tocsin.close();
  await alertmanager.until('the fallback', async () =>
    fallback.requests.some(({ body }) => /FIRING.*TocsinDown/.test(body)),
  );
}, 150_000);
