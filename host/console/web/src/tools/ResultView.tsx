import { useState } from "preact/hooks";
import { isRecord } from "../api/json";
import type { Result } from "../api/types";
import { Link, pathTo } from "../shell/router";
import { Tabs } from "../ui/controls";
import { Code, Table } from "../ui/display";
import { valueText } from "../ui/format";
import { Warnings } from "../ui/states";

const mostColumns = 7;

/** A proposal's summary ends in its link, for clients that have no button for it. */
export const withoutReviewLink = (summary = "") => summary.replace(/: https?:\/\/\S+\/proposals\/[\w-]+$/, ".");

/** Any tool's result: a table where it lists like things, and otherwise JSON. */
export function ResultView({ result }: { result: Partial<Result> }) {
  const { summary, warnings, items = [] } = result;
  const [view, setView] = useState("table");
  const rows = items.filter(isRecord);
  const columns = rows.length > 1 && rows.length === items.length ? columnsOf(rows) : [];
  const proposalId = rows.length === 1 && rows[0]?.reviewUrl && rows[0].id;
  const runs = new Set(result.evidence?.filter(({ kind }) => kind === "WorkflowInstance").map((e) => e.referenceId));
  const [runId] = runs.size === 1 ? runs : [];
  return (
    <>
      <div class="row wrap">
        <p class="grow">{withoutReviewLink(summary)}</p>
        {typeof proposalId === "string" && (
          <Link to={pathTo("proposals", proposalId)} class="button">
            Review it
          </Link>
        )}
        {runId && (
          <Link to={pathTo("runs", runId)} class="button">
            Open the run
          </Link>
        )}
        {columns.length > 0 && (
          <Tabs
            label="View"
            options={[
              ["table", "Table"],
              ["json", "JSON"],
            ]}
            value={view}
            onChange={setView}
          />
        )}
      </div>
      <Warnings of={warnings} />
      {columns.length > 0 && view === "table" ? (
        <Table head={columns}>
          {rows.map((row) => (
            <tr>
              {columns.map((column) => (
                <td class="clipped" title={cellText(row[column])}>
                  {cellText(row[column])}
                </td>
              ))}
            </tr>
          ))}
        </Table>
      ) : (
        items.length > 0 && <Code value={items.length === 1 ? items[0] : items} />
      )}
    </>
  );
}

const cellText = (value: unknown) => (value === "" ? "" : valueText(value));

function columnsOf(rows: Record<string, unknown>[]): string[] {
  const plain = rows.flatMap((row) => Object.keys(row).filter((name) => typeof row[name] !== "object"));
  return [...new Set(plain)].slice(0, mostColumns);
}
