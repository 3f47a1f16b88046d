import { shownPause } from '../../../incidents/maintenance/pause-view.js';
import type { Service } from '../../../incidents/service.js';
import { pauseLines } from '../../../notify/text/pauses.js';
import type { Pause } from '../../../store/calendar-tables.js';
import { type Content, html } from '../html.js';
import { showLines } from './lines.js';
import { notice } from './text.js';

export function pausesNotice(pauses: Pause[]): Content {
  return pauses.length > 0 && notice('warn', showLines(pauseLines(pauses)), html`<a href="./pauses">Pauses</a>`);
}

/** For the front page, where an absence of runs would otherwise pass for calm. */
export function maintenanceNotice(service: Service): Content {
  return pausesNotice(service.pauses.inForce(service.clock.now()).map((pause) => shownPause(pause, service)));
}
