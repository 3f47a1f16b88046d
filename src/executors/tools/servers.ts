import { dirname } from 'node:path';
import type { Labels } from '../../alerts/alert.js';
import { messageOf } from '../../base/text.js';
import { own } from '../../base/values.js';
import type { Config } from '../../config/types.js';
import { isSourceKind, SOURCE_KINDS, type SourceKind } from '../../pipeline/tools/index.js';
import { notSentError } from '../errors.js';
import type { RemoteDeps } from '../remote/health.js';
import type { SourceEntry } from '../sources/entry.js';
import { LOADERS } from '../sources/load.js';
import { SourceServer } from '../sources/server.js';
import type { AnySource } from '../sources/source.js';
import type { ToolServer } from './server.js';
import type { McpServer } from '../agent/mcp-server.js';

export type ServersConfig = Pick<Config, 'file' | 'mcp_servers'> & Partial<Pick<Config, 'sources'>>;

type Create = (entry: SourceEntry, deps: RemoteDeps) => AnySource;

/** The config's MCP servers and built-in sources. Each loads on first use, and so does the MCP client. */
export class Servers {
  private readonly used = new Map<string, McpServer>();
  private readonly sources = new Map<SourceEntry, AnySource>();
  private isClosed = false;

  constructor(
    private readonly config: ServersConfig,
    private readonly deps: RemoteDeps,
  ) {}

  /** `alerts` gives the labels of those that the call is about. */
  async get(name: string, alerts?: () => Labels[]): Promise<ToolServer> {
    const source = this.builtIn(name, alerts);
    if (source) return source;
    const settings = own(this.config.mcp_servers, name);
    if (!settings) throw notSentError(`there is no server "${name}" under mcp_servers`);
    const { McpServer } = await import('../agent/mcp-server.js');
    const server =
      this.used.get(name) ?? new McpServer({ ...settings, name, cwd: dirname(this.config.file) }, this.deps);
    this.used.set(name, server);
    if (this.isClosed) await server.close();
    return server;
  }

  /** Null for any other name, and for one that an MCP server has taken. */
  builtIn(name: string, alerts?: () => Labels[]): SourceServer | null {
    if (!isSourceKind(name) || Object.hasOwn(this.config.mcp_servers, name)) return null;
    const entries = this.config.sources?.[name] ?? [];
    return new SourceServer(name, entries, (entries.length > 0 && alerts?.()) || [], (entry) => this.open(name, entry));
  }

  async open(kind: SourceKind, entry: SourceEntry): Promise<AnySource> {
    try {
      const module = await LOADERS[kind]();
      if (this.isClosed) throw new Error('it was shut down');
      const source = this.sources.get(entry) ?? (module.createSource as unknown as Create)(entry, this.deps);
      this.sources.set(entry, source);
      return source;
    } catch (error) {
      throw notSentError(`${entry.path} cannot be used: ${messageOf(error)}`);
    }
  }

  /** Loads the sources that are set up, and makes no request. It also settles which context a kubeconfig means. */
  preload(): Promise<unknown> {
    const load = async (kind: SourceKind, entry: SourceEntry): Promise<unknown> =>
      (await this.open(kind, entry)).address?.();
    return Promise.all(
      SOURCE_KINDS.flatMap((kind) => (this.config.sources?.[kind] ?? []).map((entry) => load(kind, entry))),
    );
  }

  async close(): Promise<void> {
    const open = [...this.used.values(), ...this.sources.values()];
    this.isClosed = true;
    this.sources.clear();
    await Promise.all(open.map(async (each) => each.close?.()));
  }
}
