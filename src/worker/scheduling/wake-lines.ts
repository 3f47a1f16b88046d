import { messageOf } from '../../base/text.js';
import { queuePriority } from '../../incidents/runs/queue-run.js';
import type { Service } from '../../incidents/service.js';
import { runsInLine } from '../../store/queries/lines.js';
import type { Admission } from './admission.js';
import type { LinePosition } from './line.js';
import { type Suspects, SUSPECTS_LINE } from './suspects.js';

const MOST_WOKEN_AT_ONCE = 64;

/**
 * Wakes the first runs of each line in the database, as many as this replica has room for. A run stays in its line
 * until it is claimed, so waking it twice, or from two replicas, does no harm.
 */
export class LineWaker {
  /** As of the last scan. */
  hasLines = false;
  private scanning: Promise<void> | null = null;
  private isWanted = false;

  constructor(
    private readonly service: Service,
    private readonly admission: Admission,
    private readonly suspects: Suspects,
  ) {}

  /** Calls that come during a scan share the next one. Never rejects. */
  wake(): Promise<void> {
    this.isWanted = true;
    return (this.scanning ??= this.scanWhileWanted());
  }

  private async scanWhileWanted(): Promise<void> {
    while (this.isWanted) {
      await new Promise(setImmediate);
      this.isWanted = false;
      await this.scan().catch((error: unknown) => this.service.log.debug(`no line was served: ${messageOf(error)}`));
    }
    this.scanning = null;
  }

  private async scan(): Promise<void> {
    const { store, queue } = this.service;
    const first = new Map<string, LinePosition>();
    let after = '';
    for (let limit = 1; ;) {
      // Most scans find no line, or no room, and so need one row.
      const rows = await runsInLine(store, { after, limit });
      const [head] = rows;
      if (!head) break;
      const roomFor = (priority: number): number =>
        head.line === SUSPECTS_LINE ? Number(this.suspects.hasRoom()) : this.admission.room(head.line, priority);
      if (limit === 1 && roomFor(head.priority) > 0) {
        limit = Math.min(MOST_WOKEN_AT_ONCE, roomFor(head.priority)) + 1;
        continue;
      }
      const line = rows.filter((run) => run.line === head.line);
      const woken = line.filter(({ priority }, index) => index < Math.min(roomFor(priority), limit - 1));
      for (const { id, incident_id, priority } of woken)
        queue.wake({ id, incident_id, priority: queuePriority(priority, true) });
      const next = line[woken.length];
      if (next) first.set(head.line, next);
      [after, limit] = [head.line, 1];
    }
    this.hasLines = after !== '';
    this.admission.setFirst(first);
  }
}
