import type { Trend } from "../api/types";
import { count, day, hour } from "../ui/format";
import { axisFor, countsOn } from "./buckets";

/** The faults that get a colour of their own. The rest share the next. */
const coloured = 5;
const labelsOnAxis = 4;

/** Numbers a fault as the chart's legend and the list both do. */
export function Rank({ index }: { index: number }) {
  return (
    <span class="rank" data-series={Math.min(index, coloured)}>
      {index + 1}
    </span>
  );
}

/** Stacked bars of incidents over time. */
export function TrendChart({ trends, from, partial }: { trends: Trend[]; from: string; partial: boolean }) {
  const axis = axisFor(trends, Date.parse(from), Date.now());
  const groups = [...trends.slice(0, coloured).map((trend) => [trend]), trends.slice(coloured)];
  const series = groups.map((group) => countsOn(axis, group));
  const totals = countsOn(axis, trends);
  const peak = Math.max(...totals);
  const top = 2 * Math.ceil(Math.max(peak, 1) / 2);
  const startOf = (bucket: number) => new Date(axis.start + bucket * axis.width);
  const year = axis.length * axis.width > 180 * day ? "numeric" : undefined;
  const when = (bucket: number) =>
    startOf(bucket).toLocaleString(undefined, {
      year,
      month: "short",
      day: "numeric",
      hour: axis.width < day ? "numeric" : undefined,
    });
  const tick = (bucket: number) =>
    startOf(bucket).toLocaleString(
      undefined,
      axis.length * axis.width > 2 * day
        ? { year, month: "short", day: year ? undefined : "numeric" }
        : { hour: "numeric" },
    );
  const describe = (bucket: number) => {
    const parts = series.flatMap((counts, index) =>
      counts[bucket] ? `${index < coloured ? `Fault ${index + 1}` : "Others"}: ${counts[bucket]}` : [],
    );
    return [when(bucket), ...parts].join("\n");
  };
  const every = Math.ceil(axis.length / labelsOnAxis);
  const unit = axis.width < day ? count(axis.width / hour, "hour") : count(axis.width / day, "day");

  return (
    <figure class="chart card padded">
      <figcaption>
        <strong>
          {count(
            totals.reduce((sum, n) => sum + n, 0),
            "incident",
          )}
        </strong>
        <span class="muted">
          of {partial ? "the most frequent " : ""}
          {count(trends.length, "fault")}, in bars of {unit}
        </span>
      </figcaption>
      <div class="plot" role="img" aria-label={`The most were ${peak}, from ${when(totals.indexOf(peak))}.`}>
        <div class="scale">
          <span>{top}</span>
          <span>{top / 2}</span>
          <span>0</span>
        </div>
        {totals.map((_, bucket) => (
          <div class="bar" title={describe(bucket)}>
            {series.map(
              (counts, index) =>
                Boolean(counts[bucket]) && (
                  <div data-series={index} style={{ height: `${(100 * (counts[bucket] ?? 0)) / top}%` }} />
                ),
            )}
            {bucket % every === 0 && axis.length - bucket > every / 2 && <span class="tick">{tick(bucket)}</span>}
          </div>
        ))}
      </div>
    </figure>
  );
}
