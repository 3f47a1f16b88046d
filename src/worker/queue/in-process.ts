import type { Clock } from '../../base/clock.js';
import type { Log } from '../../base/log.js';
import { RankedQueue } from '../../base/ranked-queue.js';
import { Slots } from '../../base/slots.js';
import { messageOf } from '../../base/text.js';
import { IntakeFirst } from './intake-first.js';
import type { Advance, LeaderTask, Queue, Ticket } from '../../incidents/runs/queue.js';
import { WakeTimers } from './wake-timers.js';

/** The queue of a single process. It forgets everything on exit; the rows do not. */
export class InProcessQueue implements Queue {
  readonly takeoverMs = 0;
  private readonly slots: Slots;
  private readonly intake = new IntakeFirst();
  private readonly waiting = new Map<string, Ticket>();
  private readonly order = new RankedQueue<Ticket>();
  /** With the wake-up that came meanwhile, if any. */
  private readonly active = new Map<string, { done: Promise<void>; again: Ticket | null }>();
  private readonly timers: WakeTimers;
  private readonly stopping = new AbortController();
  private readonly tasks: Promise<void>[] = [];
  private advance: Advance | null = null;

  constructor(
    concurrency: number,
    clock: Clock,
    private readonly log: Log,
  ) {
    this.slots = new Slots(concurrency);
    this.timers = new WakeTimers(clock, (ticket) => this.wake(ticket));
  }

  start(advance: Advance): Promise<void> {
    this.advance = advance;
    return Promise.resolve();
  }

  wake(ticket: Ticket, at?: number): void {
    const { id } = ticket;
    if (!this.advance || this.timers.postpone(ticket, at)) return;
    const active = this.active.get(id);
    if (active) {
      active.again = ticket;
    } else if (ticket.priority < (this.waiting.get(id)?.priority ?? Infinity)) {
      this.waiting.set(id, ticket);
      this.order.push(ticket.priority, ticket);
      this.intake.noteArrival();
      void this.slots.acquire().then((release) => this.intake.giveWay(() => this.handOut(release)));
    }
  }

  /** The ticket is chosen only now, so that an urgent one passes those that gave way to the webhook. */
  private handOut(release: () => void): void {
    const ticket = this.order.shift();
    // A ticket that moved up has left its old place behind.
    if (!ticket || !this.advance || this.waiting.get(ticket.id) !== ticket) return release();
    const { id } = ticket;
    this.waiting.delete(id);
    const done = this.advance(ticket, null).finally(() => {
      const again = this.active.get(id)?.again;
      this.active.delete(id);
      if (again) this.wake(again);
      release();
    });
    this.active.set(id, { done, again: null });
  }

  missing(ids: string[]): Promise<ReadonlySet<string>> {
    return Promise.resolve(new Set(ids.filter((id) => !this.waiting.has(id) && !this.active.has(id))));
  }

  check(): Promise<void> {
    return Promise.resolve();
  }

  lead(name: string, task: LeaderTask): void {
    const report = (error: unknown): void => this.log.error(`${name} has stopped: ${messageOf(error)}`);
    this.tasks.push(task(this.stopping.signal).catch(report));
  }

  async drain(): Promise<void> {
    this.advance = null;
    this.timers.close();
    await Promise.all([...this.active.values()].map(({ done }) => done));
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await Promise.all(this.tasks);
  }
}
