// A real API server judges the manifests. It has no nodes, so no pod runs.
import { generateKeyPairSync } from 'node:crypto';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { loadConfig } from '../../../src/config/load.js';
import { freePort } from '../../support/programs.js';
import { scratch } from '../../support/scratch.js';
import { runCommand } from '../../support/tocsin.js';
import { use } from '../../support/use.js';
import { deployTool, run, start } from '../package/programs.js';

/** Resolves to a kubectl that knows only this server. */
async function startApiServer() {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const key = privateKey.export({ type: 'pkcs1', format: 'pem' });
  const { dir: cwd } = await use(scratch({ key, tokens: 'a-token,admin,1,system:masters', kubeconfig: '' }));
  const [etcd, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const port = await freePort();
  const flags = (all) => Object.entries(all).map(([name, value]) => `--${name}=${value}`);
  const ofEtcd = {
    'listen-client-urls': etcd,
    'advertise-client-urls': etcd,
    'listen-peer-urls': peer,
    'initial-advertise-peer-urls': peer,
    'initial-cluster': `default=${peer}`,
  };
  await use(start(deployTool('etcd'), flags(ofEtcd), { cwd }));
  const ofServer = {
    'etcd-servers': etcd,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'endpoint-reconciler-type': 'none',
    'cert-dir': 'certs',
    'token-auth-file': 'tokens',
    'service-account-issuer': 'test',
    'service-account-key-file': 'key',
    'service-account-signing-key-file': 'key',
    'disable-admission-plugins': 'ServiceAccount',
  };
  const server = await use(start(deployTool('kube-apiserver'), flags(ofServer), { cwd }));
  const access = flags({
    kubeconfig: 'kubeconfig',
    server: `https://127.0.0.1:${port}`,
    'certificate-authority': 'certs/apiserver.crt',
    token: 'a-token',
  });
  const kubectl = (args, input) => run(deployTool('kubectl'), [...access, ...args], { cwd, env: { HOME: cwd }, input });
  await server.until('the API server', () => kubectl(['get', '--raw', '/readyz']));
  return kubectl;
}

describe('the Kubernetes manifests', () => {
  let kubectl;
  beforeAll(async () => void (kubectl = await startApiServer()), 90_000);

  test.each([
    ['one replica', 1, (text) => text],
    ['replicas', 3, (text) => text.replace('# components:', 'components:')],
  ])('for %s are valid, locked down, and hold a config that loads', async (_name, replicas, edit) => {
    const { dir, write } = await use(scratch());
    cpSync('deploy', join(dir, 'deploy'), { recursive: true });
    write('deploy/kustomization.yaml', edit(readFileSync('deploy/kustomization.yaml', 'utf8')));
    const manifests = await kubectl(['kustomize', join(dir, 'deploy')]);
    await kubectl(['apply', '--validate=strict', '--warnings-as-errors', '-f', '-'], manifests);

    const objects = parseAllDocuments(manifests).map((document) => document.toJS());
    const deployment = objects.find(({ kind }) => kind === 'Deployment').spec;
    expect(deployment.replicas).toBe(replicas);
    expect(objects.some(({ kind }) => kind === 'PersistentVolumeClaim')).toBe(replicas === 1);
    const { spec } = deployment.template;
    const admit = (spec) => {
      const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'trial', namespace: 'tocsin' }, spec };
      return kubectl(['create', '--dry-run=server', '-f', '-'], JSON.stringify(pod));
    };
    await admit(spec);
    await expect(admit({ ...spec, securityContext: {} })).rejects.toThrow('violates PodSecurity "restricted');

    for (const { name, mountPath } of spec.containers[0].volumeMounts) {
      const wanted = spec.volumes.find((volume) => volume.name === name).configMap?.name;
      const files = wanted ? objects.find(({ metadata }) => metadata.name === wanted).data : {};
      for (const [file, text] of Object.entries(files)) write(join(mountPath, file), text);
    }
    const [cwd, env] = [join(dir, 'app'), { SENDER_TOKEN: 'a-sender-token', OPERATOR_TOKEN: 'an-operator-token' }];
    expect((await runCommand(['check'], { cwd, env })).stdout).toContain('No problems; 1 pipeline is valid');
    const { server } = loadConfig({ cwd, env });
    expect(server).toMatchObject({ host: '0.0.0.0', port: spec.containers[0].ports[0].containerPort });
    expect(spec.terminationGracePeriodSeconds).toBeGreaterThan(server.shutdown_grace_seconds + 5);
  });
});
