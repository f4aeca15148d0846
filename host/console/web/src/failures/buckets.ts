// Brings the histograms of several faults, each with its own start and width, onto one time axis.
import type { Trend } from "../api/types";
import { day, hour } from "../ui/format";

export interface Axis {
  start: number;
  /** The milliseconds that one bucket covers. */
  width: number;
  length: number;
}

/** The host's widths count from the epoch and, for up to a year, divide the one chosen here, so adding buckets up is exact. */
export function axisFor(trends: Trend[], from: number, to: number): Axis {
  const span = to - from;
  const finest = span <= 2 * day ? hour : span <= 8 * day ? 6 * hour : span <= 31 * day ? day : 28 * day;
  const width = Math.max(finest, ...trends.map(widthOf));
  const start = Math.floor(from / width) * width;
  const end = Math.max(to, ...trends.map(({ lastSeen }) => Date.parse(lastSeen)));
  return { start, width, length: Math.floor((end - start) / width) + 1 };
}

function widthOf({ histogram: [first, second] }: Trend): number {
  return first && second ? Date.parse(second.start) - Date.parse(first.start) : hour;
}

export function countsOn(axis: Axis, trends: Trend[]): number[] {
  const counts = new Array<number>(axis.length).fill(0);
  for (const { start, count } of trends.flatMap(({ histogram }) => histogram)) {
    const index = Math.floor((Date.parse(start) - axis.start) / axis.width);
    counts[index] = (counts[index] ?? 0) + count;
  }
  return counts;
}
