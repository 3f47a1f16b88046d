import type { z } from 'zod';
import { toList } from '../../base/values.js';
import type { Value } from '../../base/yaml/index.js';
import { compileRequest, readSettings } from './target.js';
import { webhook } from '../executor-schemas.js';
import type { notificationsSchema } from '../schema.js';
import { conditionAt, optionalTemplateAt, type CompileScope, withLocals } from './scope.js';
import type { Notification, Notifications } from '../types.js';
import { SCOPED_VARIABLES } from '../variable-names.js';

export const ENDINGS = ['escalate', 'notify', 'failure', 'complete', 'resolved'];
/** Entries for events other than a run's ending. One that an `on_abort` names is sent only for that abort. */
export const INCIDENT_ENTRIES = ['approval', 'acknowledged'];
export const CONFIG_ONLY = ['unmatched', 'undelivered'];

export function compileNotifications(
  block: Value,
  written: z.output<typeof notificationsSchema>,
  outer: CompileScope,
): Notifications {
  const scope = withLocals(outer, SCOPED_VARIABLES['a notification']);
  const compileEntry = ([name, entry]: [string, (typeof written)[string]]): [string, Notification[]] => [
    name,
    toList(entry).map(({ channel, template: source, when: condition }, index) => {
      const place = block.at(name, index);
      const template = optionalTemplateAt(place.at('template'), source, scope);
      const when = condition === undefined ? null : conditionAt(place.at('when'), condition, scope);
      const config = place.at('config');
      if (channel === 'webhook') {
        return { channel, template, when, config: compileRequest(config, readSettings(config, webhook), scope) };
      }
      if (config.isSet && config.fields?.size !== 0 && !place.at('channel').isMuted) {
        config.refuseKey('only a webhook takes a config; a Slack channel is set under `slack`');
      }
      return { channel, template, when };
    }),
  ];
  // An entry with nothing under it is left out, so that it does not hide the config's.
  const entries = Object.entries(written).filter(([name]) => block.at(name).isSet);
  return new Map(entries.map(compileEntry));
}
