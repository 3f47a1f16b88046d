// Where the API server is and who tocsin is to it, as the official client reads them.
import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { delimiter, dirname, resolve } from 'node:path';
import { type Cluster, type Context, KubeConfig, type User } from '@kubernetes/client-node';
import { parse } from 'yaml';
import type { Network } from '../../../base/connections.js';
import { suggest } from '../../../base/nearest.js';
import { decodeFile, readSmallFile } from '../../../base/small-file.js';
import { messageOf } from '../../../base/text.js';
import type { SourceSettings } from '../../../config/sources/index.js';
import { notSentError } from '../../errors.js';

export interface Credentials {
  headers: Record<string, string>;
  tls: Parameters<Network['withTls']>[0];
}

export interface Account {
  context: string;
  /** The context's, or the pod's. */
  namespace: string;
  cluster: Cluster;
  /** Reads their files again, and runs a credential plugin when its token has expired. */
  credentials(): Promise<Credentials>;
}

type Settings = Pick<SourceSettings['kubernetes'], 'kubeconfig' | 'context' | 'path'>;

export function loadAccount({ kubeconfig, context, path }: Settings): Account {
  try {
    const [{ name, namespace = 'default' }, cluster, user] = kubeconfig ? fromFiles(kubeconfig, context) : fromPod();
    const isPlain = cluster.server.startsWith('http:');
    const config = new KubeConfig();
    // Like kubectl, it sends no credentials in the clear, unless the kubeconfig waives TLS.
    const sent: UserWithFile = user && (!isPlain || cluster.skipTLSVerify) ? user : { name: 'anonymous' };
    config.loadFromClusterAndUser({ ...cluster, skipTLSVerify: isPlain || cluster.skipTLSVerify }, sent);
    return { context: name, namespace, cluster, credentials: () => credentialsOf(config, sent.tokenFile) };
  } catch (error) {
    // A YAML error goes on to quote the file, which holds credentials.
    throw notSentError(`${path}${kubeconfig ? `: ${kubeconfig}` : ''}: ${messageOf(error).split('\n')[0] ?? ''}`);
  }
}

type UserWithFile = User & { tokenFile?: string };

type Chosen = [context: Context, cluster: Cluster, user: UserWithFile | null];

function fromPod(): Chosen {
  const config = new KubeConfig();
  config.loadFromCluster();
  const [cluster] = config.clusters as [Cluster];
  if (!process.env.KUBERNETES_SERVICE_HOST) throw new Error('tocsin is not running in a pod, so name a `kubeconfig`');
  if (!existsSync(cluster.caFile ?? ''))
    throw new Error("the pod's service account is not mounted; set automountServiceAccountToken");
  return [config.contexts[0] as Context, cluster, config.getCurrentUser()];
}

/** As kubectl reads a list in KUBECONFIG: it passes over a missing file, and the first to set something wins. */
function fromFiles(list: string, wanted: string | undefined): Chosen {
  const files = list.split(delimiter);
  const present = files.filter((file) => existsSync(file));
  const configs = (present.length > 0 ? present : files).flatMap(readConfig);
  if (configs.length === 0) throw new Error('the file is empty');
  const name = wanted ?? configs.map(({ currentContext }) => currentContext).find(Boolean);
  if (!name) throw new Error('it has no current-context, so set `context`');
  const contexts = configs.flatMap((config) => config.contexts);
  const names = contexts.map((each) => each.name);
  const context = contexts.find((each) => each.name === name);
  if (!context) throw new Error(`it has no context "${name}"${suggest(name, names)}`);
  const cluster = configs.flatMap(({ clusters }) => clusters).find((each) => each.name === context.cluster);
  if (!cluster) throw new Error(`the cluster of its context "${name}" is not in it`);
  return [context, cluster, configs.flatMap(({ users }) => users).find((each) => each.name === context.user) ?? null];
}

function readConfig(file: string): KubeConfig[] {
  const text = decodeFile(readFileSync(file));
  if (!text.trim()) return [];
  const config = new KubeConfig();
  config.loadFromString(text);
  config.makePathsAbsolute(dirname(file));
  config.users = withFilesOf(config.users, text, dirname(file));
  return [config];
}

/** The client overlooks `tokenFile`, and takes a plugin's path from the working directory. kubectl takes both from the file's. */
function withFilesOf(users: User[], text: string, dir: string): UserWithFile[] {
  const written = parse(text, { uniqueKeys: false }) as { users: { name: string; user?: { tokenFile?: string } }[] };
  return users.map((user) => {
    const tokenFile = written.users.find(({ name }) => name === user.name)?.user?.tokenFile;
    if (tokenFile) return { ...user, token: undefined, tokenFile: resolve(dir, tokenFile) };
    const exec = user.exec as { command?: string } | undefined;
    return exec?.command?.includes('/') ? { ...user, exec: { ...exec, command: resolve(dir, exec.command) } } : user;
  });
}

async function credentialsOf(config: KubeConfig, tokenFile: string | undefined): Promise<Credentials> {
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  const { ca, cert, key, servername, rejectUnauthorized, auth } = options;
  const headers = Object.entries(options.headers ?? {}).map(([name, value]) => [name, String(value).trim()] as const);
  if (auth) headers.push(['Authorization', `Basic ${Buffer.from(auth).toString('base64')}`]);
  if (tokenFile) headers.push(['Authorization', `Bearer ${tokenIn(tokenFile)}`]);
  const tls = Object.entries({
    ca: asPem(ca),
    cert: asPem(cert),
    key: asPem(key),
    servername,
    rejectUnauthorized,
  }).filter(([, value]) => value !== undefined);
  return { headers: Object.fromEntries(headers), tls: Object.fromEntries(tls) };
}

const asPem = (value: unknown): unknown => (Buffer.isBuffer(value) ? decodeFile(value) : value);

function tokenIn(file: string): string {
  const token = decodeFile(readSmallFile(file)).trim();
  if (!token) throw new Error(`the file ${file} is empty`);
  return token;
}
