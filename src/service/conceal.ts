import type { Alert } from '../alerts/alert.js';
import { Masker } from '../base/masker.js';
import { mapValues } from '../base/values.js';
import type { Config } from '../config/types.js';

/**
 * An alert as it may be stored. Labels lose only credentials and what `redact` names: conditions test them, and a
 * pipeline's `${NAMESPACE}` must not turn `labels.env == 'production'` false.
 */
export function createConceal(
  config: Config,
  masker: Masker,
  redact: (alert: Alert) => Alert,
): (alert: Alert) => Alert {
  const credentials = new Masker();
  for (const secret of config.secrets) credentials.add(secret);
  return (raw) => {
    const alert = redact(raw);
    return {
      ...alert,
      labels: mapValues(alert.labels, credentials.text),
      annotations: mapValues(alert.annotations, (text) => masker.text(text)),
      // A masked link would lead nowhere.
      links: Object.fromEntries(Object.entries(alert.links).filter(([, url]) => masker.text(url) === url)),
    };
  };
}
