interface Link<Item> {
  item: Item;
  next: Link<Item> | null;
}

/** Gives lower ranks first, and equal ranks in order of arrival. It is meant for a few ranks and any number of items. */
export class RankedQueue<Item> {
  private readonly lines = new Map<number, { first: Link<Item>; last: Link<Item> }>();

  get first(): Item | undefined {
    return this.lines.get(this.lowestRank())?.first.item;
  }

  push(rank: number, item: Item): void {
    const link = { item, next: null };
    const line = this.lines.get(rank);
    if (line) line.last = line.last.next = link;
    else this.lines.set(rank, { first: link, last: link });
  }

  shift(): Item | undefined {
    const rank = this.lowestRank();
    const line = this.lines.get(rank);
    if (!line) return undefined;
    const { item, next } = line.first;
    if (next) line.first = next;
    else this.lines.delete(rank);
    return item;
  }

  private lowestRank(): number {
    return this.lines.size > 0 ? Math.min(...this.lines.keys()) : Infinity;
  }
}
