// Which `notifications` entry a message uses, and what that entry is rendered with.
import type { Masker } from '../../base/masker.js';
import type { Config } from '../../config/types.js';
import { RELATED } from '../../engine/entries/read-related.js';
import type { MessageKind } from '../../store/message.js';
import { claimsConfigEntry, namesOnAbort } from '../../pipeline/abort-entries.js';
import { INCIDENT_ENTRIES } from '../../pipeline/compile/notifications.js';
import type { Notification, Notifications, Pipeline } from '../../pipeline/types.js';
import { pageKey } from '../../incidents/attention.js';
import type { Incident } from '../../store/tables.js';

export interface NotificationSettings {
  pipeline: Pipeline | null;
  /** All that are serving. */
  pipelines(): Pipeline[];
  /** The config's `notifications`. */
  defaults: Notifications;
  shadow: boolean;
  masker: Masker;
  paging: { page_key: string; severity_rank: number };
}

export function settingsOf(
  incident: Readonly<Incident>,
  config: Config,
  parts: Pick<NotificationSettings, 'pipeline' | 'pipelines' | 'masker'>,
): NotificationSettings {
  const paging = { page_key: pageKey(incident), severity_rank: incident.rank + 1 };
  return { ...parts, defaults: config.notifications, shadow: incident.audience.mode === 'shadow', paging };
}

export interface FoundEntry {
  /** Or the one that could have been used; null where there is none, as for a stopped run. */
  name: string | null;
  items: Notification[];
  /** It is the pipeline's, and so can read its `vars`. */
  isOwn: boolean;
}

/** The first of `entries` that the pipeline or the config defines. */
export function findEntry(
  { kind, entries }: { kind: MessageKind; entries: string[] },
  settings: NotificationSettings,
): FoundEntry {
  const { pipeline, defaults } = settings;
  for (const name of entries) {
    // A user's `on_abort` entry may share its name with a built-in one, and is then used only for that abort.
    const yields = kind !== 'abort' && INCIDENT_ENTRIES.includes(name);
    const own = pipeline?.notifications.get(name);
    if (pipeline && own && !(yields && namesOnAbort(pipeline, name))) return { name, items: own, isOwn: true };
    const shared = defaults.get(name);
    if (shared && !(yields && settings.pipelines().some((each) => claimsConfigEntry(each, name)))) {
      return { name, items: shared, isOwn: false };
    }
  }
  return { name: entries.at(-1) ?? null, items: [], isOwn: false };
}

/** Reading `related` takes many queries, during which the outage is locked. */
export function readsRelated(items: Notification[]): boolean {
  return items
    .flatMap((item) => [item.template, item.when, item.channel === 'webhook' ? item.config : null])
    .some((part) => part?.references.some(({ path }) => path[0] === RELATED));
}
