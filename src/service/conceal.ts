import type { Alert } from '../alerts/alert.js';
import { Masker } from '../base/masker.js';
import { filterValues, mapStrings } from '../base/values.js';
import type { Env } from '../base/variables.js';
import { createRedactor } from '../config/redact.js';
import type { Config } from '../config/types.js';
import type { Pipeline } from '../pipeline/types.js';

export interface Masking {
  masker: Masker;
  /** An alert as it may be stored. */
  conceal: (alert: Alert) => Alert;
  /** Masks a pipeline's `${VAR}` values from now on, not from their first use, so that a restart changes no answer. */
  hideVariables: (pipeline: Pipeline, env: Env) => void;
}

/** Conditions test labels, and a `${NAMESPACE}` must not turn `labels.namespace == 'production'` false. */
const NAMES_A_PLACE = /(?:^|_)(?:NAMESPACE|ENV|ENVIRONMENT|CLUSTER|REGION|ZONE|HOST|SERVICE|TEAM)$/i;

/** What hides the config's credentials, the pipelines' variables, and whatever `redact` names. */
export function createMasking(config: Config): Masking {
  const redactor = createRedactor(config.redact);
  const masker = new Masker(redactor.text);
  const inLabels = new Masker();
  for (const secret of config.secrets) for (const each of [masker, inLabels]) each.add(secret);
  return {
    masker,
    conceal(raw) {
      const alert = redactor.alert(raw);
      return {
        ...alert,
        labels: mapStrings(alert.labels, inLabels.text, inLabels.text),
        annotations: mapStrings(alert.annotations, masker.text, inLabels.text),
        values: mapStrings(alert.values, masker.text, masker.text),
        // A masked link would lead nowhere.
        links: filterValues(alert.links, (url) => masker.text(url) === url),
      };
    },
    hideVariables({ variables }, env) {
      for (const { name } of variables) {
        masker.add(env[name] ?? '');
        if (!NAMES_A_PLACE.test(name)) inLabels.add(env[name] ?? '');
      }
    },
  };
}
