// Keeps connections to the API server open, with credentials that are current.
import { isDeepStrictEqual } from 'node:util';
import { unlessAborted } from '../../../base/abort.js';
import { Network } from '../../../base/connections.js';
import { type FetchPool, fetchPool } from '../../../base/network/fetch-pool.js';
import { messageOf, oneLine } from '../../../base/text.js';
import type { SourceSettings } from '../../../config/sources/index.js';
import { outage } from '../../errors.js';
import type { RemoteDeps } from '../../remote/health.js';
import { type Account, type Credentials, loadAccount } from './account.js';

const MOST_REPLY_BYTES = 64 * 1024 * 1024;

interface Session {
  server: string;
  headers: Credentials['headers'];
  pool: FetchPool;
  hasOwnCa: boolean;
}

export class Connection {
  private loaded: Account | undefined;
  private context: string | undefined;
  private opening: Promise<Session> | undefined;
  private readonly pools: { tls: Credentials['tls']; pool: FetchPool }[] = [];

  constructor(
    private readonly settings: SourceSettings['kubernetes'],
    private readonly deps: RemoteDeps,
  ) {
    this.context = settings.context;
  }

  get account(): Account {
    this.loaded ??= loadAccount({ ...this.settings, context: this.context });
    // A later `kubectl config use-context` must not move tocsin to another cluster.
    this.context = this.loaded.context;
    return this.loaded;
  }

  /** Which cluster it is, for a person. */
  get address(): string {
    const { context, cluster } = this.account;
    return this.settings.kubeconfig ? `context ${context}, ${new URL(cluster.server).origin}` : "tocsin's own cluster";
  }

  /** Requests that start together share one, so that a credential plugin runs once. */
  async session(signal: AbortSignal): Promise<Session> {
    const opening = (this.opening ??= this.open(this.account));
    try {
      return await unlessAborted(opening, signal);
    } catch (error) {
      throw outage(`${this.settings.path} has no credentials: ${oneLine(messageOf(error))}`);
    } finally {
      if (this.opening === opening) this.opening = undefined;
    }
  }

  /** The next session reads the kubeconfig and its token again. */
  forget(): void {
    this.loaded = undefined;
  }

  close(): Promise<unknown> {
    return Promise.all(this.pools.splice(0).map(({ pool }) => pool.close()));
  }

  private async open(account: Account): Promise<Session> {
    const { server } = account.cluster;
    const { headers, tls } = await account.credentials();
    this.deps.masker.add(headers.Authorization?.replace(/^\w+ /, '') ?? '', 'rotating');
    let [latest] = this.pools;
    if (!latest || !isDeepStrictEqual(latest.tls, tls)) {
      latest = {
        tls,
        pool: fetchPool(this.networkOf(account).withOnlyCa(tls), { maxResponseSize: MOST_REPLY_BYTES }),
      };
      // After a certificate was renewed, the pool before it may still have requests in flight.
      this.pools.unshift(latest);
      for (const { pool } of this.pools.splice(2)) void pool.close();
    }
    return { server, headers, pool: latest.pool, hasOwnCa: tls.ca !== undefined };
  }

  private networkOf({ cluster: { proxyUrl } }: Account): Network {
    const { network } = this.deps;
    if (proxyUrl) return new Network({ HTTPS_PROXY: proxyUrl, HTTP_PROXY: proxyUrl }, network.trust);
    // A proxy outside the cluster cannot reach the address that a pod is given.
    return this.settings.kubeconfig ? network : new Network({}, network.trust);
  }
}
