// A real API server judges the manifests. It has no nodes, so no pod runs.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { loadConfig } from '../../../src/config/load.js';
import { scratch } from '../../support/scratch.js';
import { runCommand } from '../../support/tocsin.js';
import { use } from '../../support/use.js';
import { startCluster } from './cluster.js';

describe('the Kubernetes manifests', () => {
  let cluster;
  beforeAll(async () => void (cluster = await startCluster()), 90_000);

  test.each([
    ['one replica', 1, (text) => text],
    ['replicas', 3, (text) => text.replace('# components:', 'components:')],
    ['writing', 1, (text) => text.replace('# - kubernetes/writing', '- kubernetes/writing')],
  ])('for %s are valid, locked down, and hold a config that loads', async (_name, replicas, edit) => {
    const { kubectl } = cluster;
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
      const { configMap } = spec.volumes.find((volume) => volume.name === name);
      const found = objects.find(({ metadata }) => metadata.name === configMap?.name);
      const files = configMap && (found || !configMap.optional) ? found.data : {};
      for (const [file, text] of Object.entries(files)) write(join(mountPath, file), text);
    }
    const [cwd, env] = [join(dir, 'app'), { SENDER_TOKEN: 'a-sender-token', OPERATOR_TOKEN: 'an-operator-token' }];
    expect((await runCommand(['check'], { cwd, env })).stdout).toContain('No problems; 1 pipeline is valid');
    const { server } = loadConfig({ cwd, env });
    expect(server).toMatchObject({ host: '0.0.0.0', port: spec.containers[0].ports[0].containerPort });
    expect(spec.terminationGracePeriodSeconds).toBeGreaterThan(server.shutdown_grace_seconds + 5);
  });
});
