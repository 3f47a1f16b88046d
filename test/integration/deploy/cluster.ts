import { generateKeyPairSync } from 'node:crypto';
import { join } from 'node:path';
import { freePort, requireProgram } from '../../support/programs.js';
import { scratch } from '../../support/scratch.js';
import { use } from '../../support/use.js';
import { deployTool, run, start } from '../package/programs.js';

/** A real API server with no nodes, and a kubectl that knows only it. */
export async function startCluster() {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const key = privateKey.export({ type: 'pkcs1', format: 'pem' });
  const { dir: cwd, write } = await use(scratch({ key, tokens: 'a-token,admin,1,system:masters' }));
  // It is its own CA, and signs in as the user `visitor`.
  const visitor = { 'client-certificate': join(cwd, 'visitor.crt'), 'client-key': join(cwd, 'key') };
  await run(requireProgram('openssl', 'openssl'), 'req -x509 -key key -subj /CN=visitor -out visitor.crt'.split(' '), {
    cwd,
  });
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
    'client-ca-file': 'visitor.crt',
    'token-auth-file': 'tokens',
    'service-account-issuer': 'test',
    'service-account-key-file': 'key',
    'service-account-signing-key-file': 'key',
    'authorization-mode': 'RBAC',
    'disable-admission-plugins': 'ServiceAccount',
  };
  const server = await use(start(deployTool('kube-apiserver'), flags(ofServer), { cwd }));
  const [url, certificate] = [`https://127.0.0.1:${port}`, join(cwd, 'certs/apiserver.crt')];
  const kubeconfig = write(
    'kubeconfig',
    JSON.stringify({
      clusters: [{ name: 'test', cluster: { server: url, 'certificate-authority': certificate } }],
      users: [{ name: 'admin', user: { token: 'a-token' } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'admin' } }],
      'current-context': 'test',
    }),
  );
  const kubectl = (args, input) =>
    run(deployTool('kubectl'), [`--kubeconfig=${kubeconfig}`, ...args], { cwd, env: { HOME: cwd }, input });
  await server.until('the API server', () => kubectl(['get', '--raw', '/readyz']));
  const ofControllers = {
    kubeconfig,
    controllers: 'deployment,replicaset,statefulset,job,resourcequota',
    'leader-elect': false,
    'secure-port': 0,
  };
  /** They make the pods of workloads, and count them against quotas. */
  const startControllers = () => use(start(deployTool('kube-controller-manager'), flags(ofControllers), { cwd }));
  return { url, certificate, kubeconfig, visitor, kubectl, startControllers };
}
