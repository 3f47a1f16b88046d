import { isDeepStrictEqual } from 'node:util';
import type { Alert } from '../alerts/alert.js';
import { mostSevereFirst } from '../alerts/severity.js';
import type { Incident } from '../store/tables.js';

/** It gives the incident its title. */
export function isLead({ headline }: Pick<Incident, 'headline'>, { alert }: { alert: Alert }): boolean {
  return isDeepStrictEqual(alert.labels, headline.labels);
}

/** The lead first, and then the most severe. Cards, pages and prompts all use it, so that they name the same alert. */
export function leadFirst<Row extends { alert: Alert }>(incident: Pick<Incident, 'headline'>, rows: Row[]): Row[] {
  const sorted = mostSevereFirst(rows);
  const at = sorted.length > 1 ? sorted.findIndex((row) => isLead(incident, row)) : 0;
  return at > 0 ? [...sorted.splice(at, 1), ...sorted] : sorted;
}
