import { join } from 'node:path';
import { stringify } from 'yaml';
import { OPERATOR_TOKEN, SENDER_TOKEN } from './client.js';
import { scratch } from './scratch.js';

/** `newDatabase` gives a URL where the tests run on PostgreSQL; a test of SQLite itself sets `database` in its config. */
export const sites = { newDatabase: null };

/** A folder with a config (any port, the test tokens, then `config`) and pipelines (by name, as YAML or objects). */
export function createSite({ config = {}, pipelines = {}, files = {} } = {}) {
  const folder = scratch({ 'pipelines/.keep': '', ...files });
  const writePipeline = (name, pipeline) =>
    folder.write(`pipelines/${name}.yaml`, typeof pipeline === 'string' ? pipeline : stringify(pipeline));
  for (const [name, pipeline] of Object.entries(pipelines)) writePipeline(name, pipeline);
  const settings = {
    auth: {
      senders: [{ name: 'prometheus', token: SENDER_TOKEN }],
      operators: [{ name: 'oncall', token: OPERATOR_TOKEN }],
    },
    ...(sites.newDatabase && { database: { url: sites.newDatabase() } }),
    ...config,
    server: { port: 0, ...config.server },
  };
  folder.write('config/tocsin.yaml', stringify(settings));
  return { ...folder, writePipeline, configFile: join(folder.dir, 'config/tocsin.yaml') };
}
