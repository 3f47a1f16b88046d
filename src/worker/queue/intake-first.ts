/** Senders wait for their replies, so even a storm has turns in which nothing arrives. */
const LULL_TURNS = 4;

/**
 * Runs share the event loop with the webhook. A sender that is kept waiting sends again, while a queued run is safe on
 * disk, so for as long as new runs keep arriving only one starts in each turn of the loop. A turn takes milliseconds
 * even in a storm, so the slots still fill within a second.
 */
export class IntakeFirst {
  private readonly deferred: (() => void)[] = [];
  private turnsLeft = 0;
  private mayStart = true;

  noteArrival(): void {
    if (this.turnsLeft === 0) setImmediate(this.nextTurn);
    this.turnsLeft = LULL_TURNS;
  }

  /** Starts now, or in order in a later turn. */
  giveWay(start: () => void): void {
    if (!this.mayStart) this.deferred.push(start);
    else {
      this.mayStart = this.turnsLeft === 0;
      start();
    }
  }

  private readonly nextTurn = (): void => {
    if (--this.turnsLeft > 0) setImmediate(this.nextTurn);
    this.mayStart = true;
    for (const start of this.deferred.splice(0)) this.giveWay(start);
  };
}
