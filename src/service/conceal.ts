import type { Alert } from '../alerts/alert.js';
import { Masker } from '../base/masker.js';
import { mapStrings } from '../base/values.js';
import { createRedactor, type Redactor } from '../config/redact.js';
import type { Config } from '../config/types.js';

/** What hides the config's credentials, and whatever its `redact` names. */
export function createMasking(config: Config): { masker: Masker; conceal: (alert: Alert) => Alert } {
  const redactor = createRedactor(config.redact);
  const masker = new Masker(redactor.text);
  for (const secret of config.secrets) masker.add(secret);
  return { masker, conceal: createConceal(config, masker, redactor) };
}

/**
 * An alert as it may be stored. Labels lose only credentials and what `redact` names: conditions test them, and a
 * pipeline's `${NAMESPACE}` must not turn `labels.env == 'production'` false.
 */
function createConceal(config: Config, masker: Masker, redactor: Redactor): (alert: Alert) => Alert {
  const credentials = new Masker();
  for (const secret of config.secrets) credentials.add(secret);
  return (raw) => {
    const alert = redactor.alert(raw);
    return {
      ...alert,
      labels: mapStrings(alert.labels, credentials.text, credentials.text),
      annotations: mapStrings(alert.annotations, masker.text, credentials.text),
      values: mapStrings(alert.values, masker.text, masker.text),
      // A masked link would lead nowhere.
      links: Object.fromEntries(Object.entries(alert.links).filter(([, url]) => masker.text(url) === url)),
    };
  };
}
