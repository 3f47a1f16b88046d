import { rootCertificates } from 'node:tls';
import { expect, test } from '@jest/globals';
import { proxyFor } from '../../src/base/network/proxies.js';
import { checkConfig } from '../../src/config/load.js';
import { isPrivateHost } from '../../src/executors/remote/private-address.js';
import { createSite } from '../support/site.js';
import { use } from '../support/use.js';

const PROXIES = { HTTPS_PROXY: 'http://secure:1', HTTP_PROXY: 'plain:2' };
const proxyOf = (url, env) => proxyFor(new URL(url), env)?.url.hostname ?? null;

test.each([
  ['https://a.example', {}, 'secure'],
  ['wss://a.example', {}, 'secure'],
  ['http://a.example', {}, 'plain'],
  ['ws://a.example', {}, 'plain'],
  ['https://a.example', { https_proxy: 'http://lower' }, 'lower'],
  ['https://a.example', { HTTPS_PROXY: '' }, 'plain'],
  ['https://localhost', {}, null],
  ['http://127.0.0.2', {}, null],
  ['http://[::1]', {}, null],
  ['https://a.example', { NO_PROXY: 'b, *' }, null],
  ['https://a.b.example', { NO_PROXY: 'B.example' }, null],
  ['https://b.example.', { no_proxy: 'c *.b.example' }, null],
  ['https://ab.example', { NO_PROXY: 'b.example' }, 'secure'],
  ['https://a.example', { NO_PROXY: 'a.example:443' }, null],
  ['https://a.example:8443', { NO_PROXY: 'a.example:443' }, 'secure'],
  ['https://192.0.2.7', { NO_PROXY: '192.0.2.0/24' }, null],
  ['https://192.0.2.7', { NO_PROXY: '192.0.2.0/30,192.0.2.0/,192.0.2.0/99,::/0' }, 'secure'],
  ['https://[2001:db8::7]', { NO_PROXY: '2001:db8::/32' }, null],
  ['https://[2001:db8::7]:8443', { NO_PROXY: '[2001:db8::7]:8443' }, null],
])('%s with %j goes through %s', (url, env, expected) => {
  expect(proxyOf(url, { ...PROXIES, ...env })).toBe(expected);
});

test('a proxy of another kind is refused by name, without its password', () => {
  expect(() => proxyOf('https://a.example', { ALL_PROXY: 'socks5://u:hunter2@p' })).toThrow(
    /^ALL_PROXY names no HTTP proxy(?!.*hunter2)/,
  );
});

test("behind a proxy, ws:// is judged by the gateway's address", async () => {
  expect(await isPrivateHost(new URL('ws://192.0.2.7'))).toBe(false);
  expect(await isPrivateHost(new URL('ws://[fd00::7]'))).toBe(true);
});

async function load(config, files, options = {}) {
  const site = await use(createSite({ config, files }));
  const { config: loaded, problems } = checkConfig({ path: site.configFile, env: { file: '' }, ...options });
  return { ...loaded, problems: problems.map(({ message }) => message) };
}

test('a config and its CA file load as Windows PowerShell writes them', async () => {
  const wide = (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  const site = await use(createSite({ files: { 'config/ca.pem': wide(rootCertificates[0]) } }));
  site.write('config/tocsin.yaml', wide('tls: { ca_file: ca.pem }\nslack: { channel: "#café" }\n'));
  const { config, problems } = checkConfig({ path: site.configFile, env: {} });
  expect([problems, config.slack.channel]).toEqual([[], '#café']);
});

test('a file in the config is read like a variable, and is a secret unless it is a plain word', async () => {
  const slack = {
    bot_token: '${file:a}',
    app_token: '${file:none:-}',
    channel: '${file:b}',
    signing_secret: '${file:-x}',
  };
  const files = { 'config/a': Buffer.from('\uFEFFxoxb-made-up\r\n', 'utf16le'), 'config/b': '#incidents\n' };
  const config = await load({ slack }, files);
  expect(config).toMatchObject({
    problems: [],
    slack: { bot_token: 'xoxb-made-up', channel: '#incidents', signing_secret: 'x' },
  });
  expect(config.slack.app_token).toBeUndefined();
  expect(config.secrets).toContain('xoxb-made-up');
  expect(config.secrets).not.toContain('#incidents');
});

test.each([
  [{ slack: { bot_token: '${file:none}' } }, /config\/none does not exist/],
  [{ slack: { bot_token: '${file:empty}' } }, /config\/empty is empty/],
  [{ slack: { bot_token: '${file:.:-default}' } }, /is a folder/],
  [{ slack: { bot_token: '${file:large}' } }, /larger than 1048576 bytes/],
  [{ slack: { bot_token: '${file:${DIR}/a}' } }, /a variable is written/],
  [{ tls: { ca_file: 'none' } }, /config\/none does not exist/],
  [{ tls: { ca_file: 'empty' } }, /holds no certificate/],
])('%j is refused', async (config, problem) => {
  const files = { 'config/empty': '\n', 'config/large': 'x'.repeat(2 ** 20 + 1) };
  expect((await load(config, files)).problems).toContainEqual(expect.stringMatching(problem));
});

test('offline, the files need not be there', async () => {
  const config = { slack: { bot_token: '${file:none}' }, tls: { ca_file: 'none' } };
  expect(await load(config, {}, { offline: true })).toMatchObject({ problems: [], unsetVariables: ['file:none'] });
});
