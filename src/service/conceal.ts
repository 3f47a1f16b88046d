import type { Alert } from '../alerts/alert.js';
import { Masker } from '../base/masker.js';
import { mapValues } from '../base/values.js';
import { createRedactor } from '../config/redact.js';
import type { Config } from '../config/types.js';

/** What hides the config's credentials, and whatever its `redact` names. */
export function createMasking(config: Config): { masker: Masker; conceal: (alert: Alert) => Alert } {
  const redactor = createRedactor(config.redact);
  const masker = new Masker(redactor.text);
  for (const secret of config.secrets) masker.add(secret);
  return { masker, conceal: createConceal(config, masker, (alert) => redactor.alert(alert)) };
}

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
