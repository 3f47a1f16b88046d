import type { Clock } from '../../base/clock.js';
import type { Ticket } from '../../incidents/runs/queue.js';

/** Wake-ups for later, one for each run. They die with the process, and the sweep then finds their runs due. */
export class WakeTimers {
  private readonly cancels = new Map<string, () => void>();
  private isClosed = false;

  constructor(
    private readonly clock: Clock,
    private readonly wake: (ticket: Ticket) => void,
  ) {}

  /** Replaces the run's timer. False if `at` has come, so that the run should be woken now. */
  postpone(ticket: Ticket, at?: number): boolean {
    this.cancels.get(ticket.id)?.();
    this.cancels.delete(ticket.id);
    const wait = at === undefined ? 0 : at - this.clock.now();
    if (wait > 0 && !this.isClosed) {
      const cancel = this.clock.after(wait, () => this.wake(ticket));
      this.cancels.set(ticket.id, cancel);
    }
    return wait > 0;
  }

  close(): void {
    this.isClosed = true;
    for (const cancel of this.cancels.values()) cancel();
  }
}
