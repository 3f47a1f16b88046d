/** Enough to fill 64 slots in a blink, and few enough to leave most of a turn to the webhook. */
const STARTS_A_TURN = 2;

/**
 * Runs share the event loop with the webhook. A sender that is kept waiting sends again, while a queued run is safe on
 * disk, so for as long as new runs keep arriving only a few start in each turn of the loop.
 */
export class IntakeFirst {
  private readonly deferred: (() => void)[] = [];
  private startsLeft = Infinity;
  private hasArrivals = false;

  noteArrival(): void {
    this.hasArrivals = true;
    if (this.startsLeft === Infinity) this.ration();
  }

  /** Starts now, or in order in a later turn. */
  giveWay(start: () => void): void {
    if (this.startsLeft === 0) this.deferred.push(start);
    else {
      this.startsLeft--;
      start();
    }
  }

  private ration(): void {
    this.startsLeft = STARTS_A_TURN;
    setImmediate(() => {
      if (this.hasArrivals) this.ration();
      else this.startsLeft = Infinity;
      this.hasArrivals = false;
      for (const start of this.deferred.splice(0)) this.giveWay(start);
    });
  }
}
