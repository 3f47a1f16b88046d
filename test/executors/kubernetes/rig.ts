import { systemClock } from '../../../src/base/clock.js';
import { Network } from '../../../src/base/connections.js';
import { silentLog } from '../../../src/base/log.js';
import { Masker } from '../../../src/base/masker.js';
import { createSource } from '../../../src/executors/sources/kubernetes/index.js';
import { startKubernetes } from '../../support/kubernetes.js';
import { node, NOW } from '../../support/kubernetes-objects.js';
import { closeAfterEach, use } from '../../support/use.js';

closeAfterEach();

const stopped = { ...systemClock, now: () => NOW };

/** The source with a stand-in cluster. Unless `objects` has them, there are two healthy nodes. */
export async function rig(objects = [], { clock = stopped, network = new Network({}), settings, ...more } = {}) {
  const all = objects.flat();
  const nodes = ['node-1', 'node-2'].filter((name) => !all.some(({ metadata }) => metadata.name === name));
  const cluster = await use(startKubernetes({ objects: [...all, ...nodes.map((name) => node(name))], ...more }));
  const masker = new Masker();
  const entry = { path: 'sources.kubernetes', matchers: [], kubeconfig: cluster.kubeconfig, ...settings?.(cluster) };
  const source = await use(createSource(entry, { clock, log: silentLog, masker, network }));
  const call = (tool, input = {}) =>
    source.tools[tool]({ namespace: 'shop', ...input }, { signal: new AbortController().signal });
  return { cluster, source, masker, call, inspect: async (input) => (await call('inspect', input)).data };
}

export const named = ({ findings }) => findings.map(({ kind, name }) => `${kind}/${name}`);

export const env = (variables) => ({ env: Object.entries(variables).map(([name, value]) => ({ name, value })) });

export const thrice = (line) => `${line}\n`.repeat(3);
