// Makes one series of several. Targets are scraped at different moments, so their samples meet in cells one step wide.
import type { Point, Series } from '../client.js';

interface Cell {
  time: number;
  sum: number;
  count: number;
}

export function average(series: readonly Series[], step: number): Point[] {
  return inOrder(cellsOf(series, step)).map(({ time, sum, count }) => [time, sum / count]);
}

/** A series that missed a scrape is taken to have been like the others, so that a gap is no dip. */
export function total(series: readonly Series[], step: number): Point[] {
  return inOrder(cellsOf(series, step)).map(({ time, sum, count }, index, cells) => {
    const [before, after] = [
      cells[index - 1]?.count ?? count,
      cells[index + 1]?.count ?? cells[index - 1]?.count ?? count,
    ];
    const middle = before + count + after - Math.min(before, count, after) - Math.max(before, count, after);
    return [time, (sum / count) * middle];
  });
}

export function divide(parts: readonly Series[], wholes: readonly Series[], step: number): Point[] {
  const above = cellsOf(parts, step);
  const below = inOrder(cellsOf(wholes, step)).filter(({ sum }) => sum > 0);
  return below.map(({ time, sum }) => [time, (above.get(Math.floor(time / step))?.sum ?? 0) / sum]);
}

function cellsOf(series: readonly Series[], step: number): Map<number, Cell> {
  const cells = new Map<number, Cell>();
  for (const { points } of series) {
    for (const [time, value] of points) {
      const index = Math.floor(time / step);
      const cell = cells.get(index) ?? { time, sum: 0, count: 0 };
      if (cell.count++ === 0) cells.set(index, cell);
      cell.sum += value;
      cell.time = Math.max(time, cell.time);
    }
  }
  return cells;
}

function inOrder(cells: Map<number, Cell>): Cell[] {
  return [...cells.values()].sort((a, b) => a.time - b.time);
}
