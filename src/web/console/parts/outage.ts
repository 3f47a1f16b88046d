import { labelText } from '../../../base/lines.js';
import { listOutage, sharedOutage } from '../../../incidents/outages/listing.js';
import type { Db } from '../../../store/store.js';
import type { Incident } from '../../../store/tables.js';
import type { Content } from '../html.js';
import { list, section } from './blocks.js';
import { incidentRows } from './rows.js';
import { dotted, number } from './text.js';

const MOST_LISTED = 20;

/** The other incidents of its outage, if it has any. */
export async function outageSection(db: Db, incident: Incident): Promise<Content> {
  const outage = await sharedOutage(db, incident);
  if (!outage) return null;
  const { listed } = await listOutage(db, outage, MOST_LISTED);
  const others = listed.map((each) => each.incident).filter(({ id }) => id !== incident.id);
  const left = outage.size - 1 - others.length;
  const aside = dotted(
    `One outage of ${number(outage.size)}, ${number(outage.open_count)} open`,
    labelText(outage.labels, {}, 150),
    'in the order in which they began',
    left > 0 && `${number(left)} more are not listed`,
  );
  return section('related', 'Related incidents', list(await incidentRows(db, others)), aside);
}
