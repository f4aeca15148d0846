import { Inbox } from "lucide-preact";
import { api } from "../api/api";
import { queryString } from "../api/http";
import type { ProposalSummary } from "../api/types";
import { Link, navigate, pathTo, useRoute } from "../shell/router";
import { useSession } from "../shell/session";
import { Tabs } from "../ui/controls";
import { Badge, Table, Time } from "../ui/display";
import { count } from "../ui/format";
import { usePages } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Empty, Loaded, More, Warnings } from "../ui/states";
import { StatusBadge, titleOf } from "./status";

const filters = ["Open", "Applied", "Rejected", "Expired", "All"];

export function QueuePage() {
  const filter = useRoute().query.get("status") ?? "Open";
  const status = filter === "All" ? undefined : filter;
  const proposals = usePages((cursor) => api.proposals({ status, cursor }), [status]);
  const tabs = (
    <Tabs
      label="Status"
      options={filters.map((name) => [name, name])}
      value={filter}
      onChange={(status) => navigate(`proposals${queryString({ status })}`)}
    />
  );
  return (
    <Page title="Review" actions={tabs}>
      <Loaded from={proposals}>
        {({ items }) =>
          items.length === 0 ? (
            <NoProposals filter={filter} />
          ) : (
            <Table class="queue" head={["Proposal", "Status", "Changes", "Risks", "Asked by", "Created"]}>
              {items.map((proposal) => (
                <Row key={proposal.id} proposal={proposal} />
              ))}
            </Table>
          )
        }
      </Loaded>
      <More of={proposals} />
    </Page>
  );
}

function Row({ proposal }: { proposal: ProposalSummary }) {
  const { addedActivityIds: added, changedActivityIds: changed, removedActivityIds: removed } = proposal.graphDiff;
  const changes = Object.entries({ added, changed, removed }).flatMap(([verb, ids]) =>
    ids.length > 0 ? `${ids.length} ${verb}` : [],
  );
  return (
    <tr class="linked">
      <td class="lead">
        <Link to={pathTo("proposals", proposal.id)} class="row-link truncate">
          {titleOf(proposal)}
        </Link>
        <span class="muted truncate">{proposal.rationale.replace(/\*\*|`/g, "")}</span>
      </td>
      <td>
        <StatusBadge status={proposal.status} />
      </td>
      <td>{proposal.kind === "WorkflowCreate" ? "New workflow" : changes.join(", ") || "Settings or connections"}</td>
      <td>
        {proposal.risks.length > 0 ? (
          <Badge tone="warning">{count(proposal.risks.length, "risk")}</Badge>
        ) : (
          <span class="muted">None</span>
        )}
      </td>
      <td>{proposal.createdBy}</td>
      <td class="muted">
        <Time at={proposal.createdAt} />
      </td>
    </tr>
  );
}

function NoProposals({ filter }: { filter: string }) {
  const { capabilities, can } = useSession();
  if (filter !== "Open" && filter !== "All") {
    return <Empty icon={Inbox} title={`No ${filter.toLowerCase()} proposals`} />;
  }
  const family = capabilities?.grounding.find(({ name }) => name === "proposals");
  const toPlugins = can("ai:tools:manage") && (
    <Link to="plugins" class="button">
      Open plugins
    </Link>
  );
  const toPropose = can("ai:chat", "write:workflow-definitions") && (
    <>
      <Link to="" class="button">
        Ask in chat
      </Link>
      <Link to="tools/workflows.proposeUpdate" class="button">
        Propose with a tool
      </Link>
    </>
  );
  return (
    <>
      <Warnings of={family?.disabledReasons} />
      <Empty icon={Inbox} title="Nothing to review" actions={family?.enabled ? toPropose : toPlugins}>
        Weaver never changes a workflow by itself. Each change it suggests waits here until a person approves and
        applies it.
      </Empty>
    </>
  );
}
