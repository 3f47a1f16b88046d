import type { Matcher } from '../alerts/matchers.js';
import type { Network } from '../base/connections.js';
import type { Notifications } from '../pipeline/types.js';
import type { Settings } from './schema.js';
import type { Sources } from './sources/index.js';

/** The settings after loading: variables expanded, paths absolute (a `sqlite:` URL's too), matchers compiled. */
export interface Config extends Omit<Settings, 'ignore' | 'notifications' | 'sources'> {
  file: string;
  /** Makes connections by the environment's proxies and `tls`. */
  network: Network;
  sources: Sources;
  /** An alert is dropped if it fits every matcher of one entry. */
  ignore: Matcher[][];
  notifications: Notifications;
  /** Each gateway's `read_only_agents`, also where its address is not set here. */
  readOnlyAgents: ReadonlyMap<string, string[]>;
  /** Values that must never be stored or shown. */
  secrets: string[];
  /** By path, the variables of each setting that came out empty. */
  emptySettings?: ReadonlyMap<string, string[]>;
  /** Loaded offline: the variables that it needs and that are not set. */
  unsetVariables?: string[];
}
