// What `tocsin doctor` asks: the API server says what the account may do, and nothing is changed.

import { messageOf } from '../../../base/text.js';
import type { Access } from '../source.js';
import type { KubeApi } from './api.js';
import type { Connection } from './connection.js';
import { LISTED } from './inspect/snapshot.js';
import { type Kind, resourceOf } from './kinds.js';

const REVIEWS = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
const MOST_NAMESPACES = 200;

interface Right {
  verb: string;
  group?: string;
  resource: string;
  subresource?: string;
}

function right(verb: string, kind: Kind, subresource?: string): Right {
  const { group, plural } = resourceOf(kind);
  return { verb, group: group === 'v1' ? '' : group.split('/')[0], resource: plural, subresource };
}

const READS = [
  ...LISTED.map((kind) => right('list', kind)),
  right('get', 'ConfigMap'),
  right('get', 'Pod'),
  right('get', 'Pod', 'log'),
];
const WRITES: Record<string, Right> = {
  restart: right('patch', 'Deployment'),
  rollback: right('patch', 'Deployment'),
  scale: right('patch', 'Deployment', 'scale'),
};

const spell = ({ resource, subresource }: Right): string => (subresource ? `${resource}/${subresource}` : resource);

/** Those of the rights that the account lacks in a namespace, or else across the cluster. */
type Lacking = (rights: Right[], namespace?: string) => Promise<string[]>;

export async function checkAccess(
  api: KubeApi,
  connection: Connection,
  writeTools: string[],
  signal: AbortSignal,
): Promise<Access[]> {
  const lacking: Lacking = async (rights, namespace) => {
    const answers = rights.map(async (each) => {
      const spec = { resourceAttributes: { ...each, namespace } };
      const body = { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview', spec };
      const { status } = await api.json<{ status: { allowed: boolean } }>(REVIEWS, { method: 'POST', body }, signal);
      return status.allowed ? [] : [spell(each)];
    });
    return (await Promise.all(answers)).flat();
  };
  try {
    const home = connection.account.namespace;
    const { gitVersion } = await api.json<{ gitVersion: string }>('/version', {}, signal);
    const lines = [await reading(`Kubernetes ${gitVersion} (${connection.address})`, home, lacking)];
    if (writeTools.length > 0) {
      const listed = api.list('Namespace', undefined, { most: MOST_NAMESPACES }, signal);
      const { items, cut } = await listed.catch((error: unknown) => ({ items: [], cut: messageOf(error) }));
      const namespaces = new Set([home, ...items.map(({ metadata }) => metadata.name)]);
      lines.push(await writing(writeTools, [...namespaces], cut === undefined, lacking));
    }
    if ((await lacking([{ verb: 'get', resource: 'secrets' }])).length > 0) return lines;
    const cure = 'use an account with only the roles in deploy/kubernetes';
    return [...lines, { status: 'warning', detail: 'the account may read Secrets, which tocsin never needs', cure }];
  } catch (error) {
    return [
      {
        status: 'failed',
        detail: messageOf(error),
        cure: 'check the address and the credentials, as with `kubectl auth whoami`',
      },
    ];
  }
}

async function reading(server: string, home: string, lacking: Lacking): Promise<Access> {
  const unread = await lacking(READS);
  if (unread.length === 0) return { status: 'ok', detail: `${server}: may read every namespace` };
  const cure = 'bind the ClusterRole tocsin-read (deploy/kubernetes/reading.yaml)';
  const may = `${server}: may not read`;
  if (!unread.includes('pods')) return { status: 'warning', detail: `${may} ${unread.join(', ')}`, cure };
  if (!(await lacking(READS, home)).includes('pods')) {
    return { status: 'warning', detail: `${may} pods across the cluster, though it may in ${home}`, cure };
  }
  return {
    status: 'failed',
    detail: `${may} pods across the cluster, nor in ${home}`,
    cure: `${cure}, or give the context a namespace that it may read`,
  };
}

/** Writing is granted for each namespace, so each is asked about. */
async function writing(tools: string[], namespaces: string[], areAll: boolean, lacking: Lacking): Promise<Access> {
  const rights = tools.flatMap((tool) => WRITES[tool] ?? []);
  const what = tools.join(', ');
  if ((await lacking(rights)).length === 0) return { status: 'ok', detail: `may ${what} in every namespace` };
  const allowed: string[] = [];
  for (const namespace of namespaces) if ((await lacking(rights, namespace)).length === 0) allowed.push(namespace);
  if (allowed.length > 0) return { status: 'ok', detail: `may ${what} in ${allowed.join(', ')}` };
  return {
    status: areAll ? 'failed' : 'warning',
    detail: `may not ${what} in any namespace${areAll ? '' : ' that it could list'}`,
    cure: 'bind the ClusterRole tocsin-write in each namespace where it may act (deploy/kubernetes/writing.yaml)',
  };
}
