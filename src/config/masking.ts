import type { Alert } from '../alerts/alert.js';
import { Masker } from '../base/masker.js';
import { filterValues, mapValues } from '../base/values.js';
import type { Env } from '../base/variables.js';
import { createRedactor } from './redact.js';
import type { Config } from './types.js';
import { addCredentials } from '../pipeline/request/credentials.js';
import type { Pipeline } from '../pipeline/types.js';

interface Masking {
  masker: Masker;
  /** An alert as it is stored. Only `redact` changes its labels, since decisions read them. */
  redactAlert: (alert: Alert) => Alert;
  /** Masks a pipeline's credentials from now on, not from their first use, so that a restart changes no answer. */
  hideVariables: (pipeline: Pipeline, env: Env) => void;
}

/** What hides the credentials of the config and the pipelines, and whatever `redact` names. */
export function createMasking(config: Config): Masking {
  const redactor = createRedactor(config.redact);
  const masker = new Masker(redactor.text);
  for (const secret of config.secrets) masker.add(secret);
  return {
    masker,
    redactAlert(raw) {
      const alert = redactor.alert(raw);
      return maskBesideLabels(alert, (text) => masker.kept(text, [alert]));
    },
    hideVariables: (pipeline, env) => addCredentials(masker, pipeline, env),
  };
}

/** A stored alert as people may see it. */
export function shownAlert(alert: Alert, { credentials }: Masker): Alert {
  return { ...maskBesideLabels(alert, credentials), labels: mapValues(alert.labels, credentials, credentials) };
}

function maskBesideLabels({ query, ...alert }: Alert, mask: (text: string) => string): Alert {
  return {
    ...alert,
    annotations: mapValues(alert.annotations, mask, mask),
    values: mapValues(alert.values, (value) => value, mask),
    // A masked link would lead nowhere.
    links: filterValues(alert.links, (url) => mask(url) === url),
    ...(query && mask(query) === query && { query }),
  };
}
