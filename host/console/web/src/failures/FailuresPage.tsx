import { CircleCheck } from "lucide-preact";
import { api, type IncidentQuery } from "../api/api";
import { queryString } from "../api/http";
import type { Trend } from "../api/types";
import { Link, navigate, pathTo, useRoute } from "../shell/router";
import { useSession } from "../shell/session";
import { Form, Tabs } from "../ui/controls";
import { Badge, Disclosure, Table, Time } from "../ui/display";
import { count, day, shortType } from "../ui/format";
import { usePages, useTimeAgo } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Empty, Loaded, More, Warnings } from "../ui/states";
import { Rank, TrendChart } from "./TrendChart";

const periods = [
  { days: 1, label: "24 hours" },
  { days: 7, label: "7 days" },
  { days: 30, label: "30 days", needs: "ai:runtime:analyze" },
  { days: 365, label: "1 year", needs: "ai:runtime:analyze" },
];

export function FailuresPage() {
  const { can } = useSession();
  const { query: link } = useRoute();
  const days = periods.find((period) => String(period.days) === link.get("days"))?.days ?? 7;
  const filters = { definitionId: link.get("definitionId") ?? undefined, query: link.get("query") ?? undefined };
  const scope = { from: useTimeAgo(days * day), ...filters };
  const trends = usePages((cursor) => api.trends({ ...scope, cursor }), [scope]);
  const show = (changes: Record<string, string>) =>
    navigate(`failures${queryString({ days, ...filters, ...changes })}`);

  const tabs = (
    <Tabs
      label="Period"
      options={periods.filter(({ needs }) => !needs || can(needs)).map(({ days, label }) => [String(days), label])}
      value={String(days)}
      onChange={(days) => show({ days })}
    />
  );
  return (
    <Page title="Failures" actions={tabs}>
      <div class="row wrap apart searches">
        <Form key={JSON.stringify(filters)} class="row" onSubmit={show}>
          <input name="query" aria-label="Error text" placeholder="Error text" defaultValue={filters.query} />
          <input
            name="definitionId"
            aria-label="Workflow id"
            placeholder="Workflow id"
            defaultValue={filters.definitionId}
          />
          <button type="submit" class="button">
            Filter
          </button>
        </Form>
        <Form class="row" onSubmit={({ id = "" }) => navigate(pathTo("runs", id.trim()))}>
          <input name="id" aria-label="Run id" placeholder="Run id" pattern=".*\S.*" required />
          <button type="submit" class="button">
            Diagnose
          </button>
        </Form>
      </div>
      <Loaded from={trends}>
        {({ items, warnings, cursor }) => (
          <>
            <Warnings of={warnings} />
            {items.length === 0 ? (
              <Empty icon={CircleCheck} title="No failures">
                {filters.query || filters.definitionId ? "No incident matches the filter" : "No run had an incident"} in
                this period.
              </Empty>
            ) : (
              <>
                <TrendChart trends={items} from={scope.from} partial={Boolean(cursor)} />
                <div class="card rows">
                  {items.map((trend, index) => (
                    <Disclosure
                      key={trend.fingerprint}
                      class="trend"
                      summary={<TrendSummary trend={trend} index={index} />}
                    >
                      <p class="verbatim mono">{trend.message}</p>
                      <Incidents scope={{ ...scope, fingerprint: trend.fingerprint }} />
                    </Disclosure>
                  ))}
                </div>
              </>
            )}
          </>
        )}
      </Loaded>
      <More of={trends} />
    </Page>
  );
}

function TrendSummary({ trend, index }: { trend: Trend; index: number }) {
  const [workflow] = trend.workflows;
  const where =
    trend.workflowCount > 1
      ? [count(trend.workflowCount, "workflow")]
      : [workflow?.definitionId, workflow?.activityIds.join(", ")];
  const regression = trend.workflows.find(({ beganWithVersion }) => beganWithVersion);
  return (
    <>
      <Rank index={index} />
      <span class="two-lines grow">
        <strong class="truncate">{trend.message || shortType(trend.exceptionType)}</strong>
        <span class="muted truncate">{[...where, shortType(trend.exceptionType)].filter(Boolean).join(" · ")}</span>
      </span>
      {regression && (
        <Badge tone="warning">
          Since version {regression.beganWithVersion}
          {trend.workflowCount > 1 && ` of ${regression.definitionId}`}
        </Badge>
      )}
      <span class="two-lines figures">
        <strong>
          {trend.instances.toLocaleString()} of {count(trend.runs, "run")}
        </strong>
        <span class="muted">
          <Time at={trend.lastSeen} />
        </span>
      </span>
    </>
  );
}

function Incidents({ scope }: { scope: IncidentQuery }) {
  const incidents = usePages((cursor) => api.incidents({ ...scope, cursor }), [scope]);
  return (
    <>
      <Loaded from={incidents}>
        {({ items }) => (
          <Table head={["Run", "Workflow", "Activity", "When"]}>
            {items.map((incident) => (
              <tr key={incident.id} class="linked">
                <td>
                  <Link to={pathTo("runs", incident.workflowInstanceId)} class="row-link">
                    {incident.workflowInstanceId}
                  </Link>
                </td>
                <td>
                  {incident.definitionId} <span class="muted">v{incident.version}</span>
                </td>
                <td>{incident.activityId}</td>
                <td class="muted">
                  <Time at={incident.timestamp} />
                </td>
              </tr>
            ))}
          </Table>
        )}
      </Loaded>
      <More of={incidents} />
    </>
  );
}
