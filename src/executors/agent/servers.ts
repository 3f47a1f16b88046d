import { dirname } from 'node:path';
import { own } from '../../base/values.js';
import type { Config } from '../../config/types.js';
import { notSentError } from '../errors.js';
import type { RemoteDeps } from '../remote/health.js';
import type { McpServer } from './mcp-server.js';

/** The config's MCP servers. Agents without tools never load the MCP client. */
export class Servers {
  private readonly used = new Map<string, McpServer>();
  private isClosed = false;

  constructor(
    private readonly config: Pick<Config, 'file' | 'mcp_servers'>,
    private readonly deps: RemoteDeps,
  ) {}

  async get(name: string): Promise<McpServer> {
    const settings = own(this.config.mcp_servers, name);
    if (!settings) throw notSentError(`there is no server "${name}" under mcp_servers`);
    const { McpServer } = await import('./mcp-server.js');
    const server =
      this.used.get(name) ?? new McpServer({ ...settings, name, cwd: dirname(this.config.file) }, this.deps);
    this.used.set(name, server);
    if (this.isClosed) await server.close();
    return server;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.used.values()].map((server) => server.close()));
  }
}
