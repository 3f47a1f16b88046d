import { chmodSync, readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { Network } from '../../../src/base/connections.js';
import { Trust } from '../../../src/base/network/trust.js';
import { createAuthority, startProxy, startTlsFront } from '../../support/company-network.js';
import { kubeconfigOf, refuse, startKubernetes } from '../../support/kubernetes.js';
import { use } from '../../support/use.js';
import { rig } from './rig.js';

const PODS = { kind: 'Pod' };
const waived = ({ url }) => ({ server: url, 'insecure-skip-tls-verify': true });
const withUser = (user) => ({
  settings: (cluster) => void cluster.write('kubeconfig', kubeconfigOf(waived(cluster), user)),
});
const accepting =
  (token) =>
  ({ headers }) =>
    headers.authorization === `Bearer ${token}` ? undefined : refuse(401, 'Unauthorized');

describe('credentials', () => {
  test('a token file is read again as soon as its token is refused, and the token is masked', async () => {
    const { call, cluster, masker } = await rig([], withUser({ tokenFile: 'token' }));
    for (const token of ['the-first-token', 'the-second-token']) {
      cluster.write('token', `${token}\n`);
      cluster.intercept = accepting(token);
      await call('get', PODS);
      expect(masker.text(token)).toBe('[redacted]');
    }
    cluster.intercept = accepting('another');
    await expect(call('get', PODS)).rejects.toThrow('HTTP 401: the credentials are not accepted');
  });

  test('of a token that keeps changing, only the latest values are searched for', async () => {
    const { call, cluster, masker } = await rig([], withUser({ tokenFile: 'token' }));
    const tokens = Array.from({ length: 66 }, (_, n) => `rotated-${n}-token`);
    masker.add(tokens[0]);
    for (const token of tokens) {
      cluster.write('token', token);
      cluster.intercept = accepting(token);
      await call('get', PODS);
    }
    expect(tokens.filter((token) => masker.text(token) === token)).toEqual([tokens[1]]);
  });

  test('a token file may have a byte order mark, and an empty one is named', async () => {
    const { call, cluster } = await rig([], { ...withUser({ tokenFile: 'token' }), intercept: accepting('a-token') });
    for (const encoding of ['utf8', 'utf16le']) {
      cluster.write('token', Buffer.from('\uFEFFa-token\r\n', encoding));
      await call('get', PODS);
    }
    cluster.write('token', '\n');
    await expect(call('get', PODS)).rejects.toThrow('token is empty');
  });

  test("a plugin beside the kubeconfig runs once for all of an inspection's lists", async () => {
    const { call, cluster } = await rig([], {
      ...withUser({ exec: { command: './login' } }),
      intercept: accepting('from-plugin'),
    });
    const runs = cluster.write('runs', '');
    chmodSync(
      cluster.write('login', `#!/bin/sh\necho ran >> ${runs}\necho '{"status":{"token":"from-plugin"}}'`),
      0o755,
    );
    expect((await call('inspect')).data.unseen).toEqual([]);
    expect(readFileSync(runs, 'utf8')).toBe('ran\n');
  });

  test('none go over plain HTTP unless the kubeconfig waives TLS, and none follow a redirect', async () => {
    const plain = await rig([], {
      settings: ({ url, write }) => void write('kubeconfig', kubeconfigOf({ server: url })),
    });
    await plain.call('get', PODS);
    expect(plain.cluster.requests[0].headers.authorization).toBeUndefined();

    const { call } = await rig([], { intercept: () => [307, '', { location: plain.cluster.url }] });
    await expect(call('get', PODS)).rejects.toThrow('HTTP 307');
    expect(plain.cluster.requests).toHaveLength(1);
  });
});

describe('a kubeconfig', () => {
  const two = (first, second, current) =>
    `\uFEFFclusters:\r\n- {name: a, cluster: {server: "${first.url}"}}\r\n- {name: b, cluster: {server: "${second.url}"}}\r\n` +
    `contexts:\r\n- {name: prod, context: {cluster: a}}\r\n- {name: test, context: {cluster: b}}\r\ncurrent-context: ${current}\r\n`;

  test('gives the named context, or else the one that was current at first', async () => {
    const other = await use(startKubernetes());
    const chosen = await rig([], {
      settings: (cluster) => ({ context: 'test', kubeconfig: cluster.write('k', two(cluster, other, 'prod')) }),
    });
    expect(await chosen.source.address()).toBe(`context test, ${other.url}`);

    const { call, cluster } = await rig([], {
      settings: (cluster) => void cluster.write('kubeconfig', two(cluster, other, 'prod')),
    });
    await call('get', PODS);
    cluster.write('kubeconfig', two(cluster, other, 'test'));
    cluster.intercept = () => refuse(401, 'Unauthorized');
    await expect(call('get', PODS)).rejects.toThrow('401');
    expect(other.requests).toEqual([]);
  });

  test('may be a list of files, in UTF-16 too, of which the first to set something wins', async () => {
    const other = await use(startKubernetes());
    const { source } = await rig([], {
      settings: (cluster) => ({
        kubeconfig: [
          '/nowhere/kubeconfig',
          cluster.write('current', 'current-context: test'),
          cluster.write('wide', Buffer.from(two(cluster, other, 'prod'), 'utf16le')),
          cluster.kubeconfig,
        ].join(':'),
      }),
    });
    expect(await source.address()).toBe(`context test, ${other.url}`);
  });

  test("with a CA trusts no other for the cluster, though a proxy may have the company's", async () => {
    const [own, company, plain] = await Promise.all([createAuthority(), createAuthority(), startKubernetes()].map(use));
    const ask = async (signer, cluster) => {
      const { url: server } = await use(startTlsFront(signer, plain.url));
      const { call } = await rig([], {
        network: new Network({}, new Trust(company.caFile)),
        settings: ({ write }) => void write('kubeconfig', kubeconfigOf({ server, ...cluster })),
      });
      return call('get', PODS);
    };
    const pinned = { 'certificate-authority': own.caFile };
    await expect(ask(company, pinned)).rejects.toThrow(/certificate.*only the cluster's own CA is trusted/);
    expect(plain.requests).toEqual([]);
    await ask(own, pinned);
    await ask(company, {});
    const proxy = await use(startProxy(own, { 'api.corp.test': plain.url }));
    const front = await use(startTlsFront(company, proxy.url));
    const proxyUrl = proxy.url.replace('http:', 'https:').replace(/\d+$/, front.port);
    await ask(own, { ...pinned, server: 'https://api.corp.test', 'proxy-url': proxyUrl });
    expect(plain.requests).toHaveLength(3);
  });

  test('with a proxy-url goes through it', async () => {
    const server = 'http://cluster.invalid';
    const { call, cluster } = await rig([], {
      settings: ({ url, write }) => void write('kubeconfig', kubeconfigOf({ server, 'proxy-url': url })),
    });
    await call('get', PODS);
    expect(cluster.requests[0].headers.host).toBe('cluster.invalid');
  });

  test.each([
    [() => ({ kubeconfig: '/nowhere/kubeconfig' }), 'sources.kubernetes: /nowhere/kubeconfig: ENOENT'],
    [() => ({ context: 'tset' }), 'it has no context "tset"; did you mean "test"?'],
    [({ write }) => void write('kubeconfig', '\n'), 'the file is empty'],
    [({ write }) => void write('kubeconfig', 'clusters: []'), 'no current-context'],
    [({ write }) => void write('kubeconfig', 'token: h1d3\n  : ['), /^(?![^]*h1d3).*kubeconfig: /],
  ])('that is of no use says why (%#)', async (settings, message) => {
    const { call, source } = await rig([], { settings });
    await expect(call('inspect')).rejects.toThrow(message);
    expect(await source.checkAccess({ writeTools: [] }, new AbortController().signal)).toMatchObject([
      { status: 'failed' },
    ]);
  });
});

test('a server that sheds load or hangs up is asked again, and one that is down was sent nothing', async () => {
  const { call, cluster } = await rig();
  cluster.intercept = () =>
    cluster.requests.length < 3 ? [429, 'Too many requests', { 'retry-after': '0' }] : undefined;
  expect((await call('get', PODS)).data.count).toBe(0);

  cluster.intercept = () => (cluster.requests.length === 4 ? [0] : undefined);
  expect((await call('get', PODS)).data.count).toBe(0);

  const gone = await startKubernetes();
  const down = await rig();
  down.cluster.write('kubeconfig', kubeconfigOf({ server: gone.url }));
  await gone.close();
  await expect(down.call('restart', { workload: 'cart' })).rejects.toMatchObject({
    failure: { notSent: true, isRetryable: true },
  });
});
