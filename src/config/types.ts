import type { z } from 'zod';
import type { Matcher } from '../alerts/matchers.js';
import type { Notifications } from '../pipeline/types.js';
import type { configSchema } from './schema.js';

/** The settings after loading: variables expanded, paths absolute (a `sqlite:` URL's too), matchers compiled. */
export interface Config extends Omit<z.output<typeof configSchema>, 'ignore' | 'notifications'> {
  file: string;
  /** An alert is dropped if it fits every matcher of one entry. */
  ignore: Matcher[][];
  notifications: Notifications;
  /** Values that must never be stored or shown. */
  secrets: string[];
}
