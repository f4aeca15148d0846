import type { Proposal } from "../api/types";
import { useSession } from "../shell/session";
import { Time } from "../ui/display";
import { Section } from "../ui/Page";
import { Notice } from "../ui/states";
import { Changes } from "./Changes";
import { toApply, toApprove } from "./Decisions";

/** Says where a proposal stands, where that is more than its status. */
export function Standing({ proposal }: { proposal: Proposal }) {
  const { can } = useSession();
  const { stale, workflow, dropped } = proposal;
  if (stale) {
    return (
      <>
        <Notice tone="warning" title="This proposal is stale">
          {stale.reason}
        </Notice>
        {stale.graphDiff && (
          <Section title="Changed in the workflow since">
            <Changes diff={stale.graphDiff} />
          </Section>
        )}
      </>
    );
  }
  switch (proposal.status) {
    case "Validated":
      return !can(...toApprove) && <Notice tone="neutral">Approving needs {toApprove.join(" and ")}.</Notice>;
    case "Approved":
      return (
        <Notice tone="info" title="Approved, and not yet saved">
          {can(...toApply)
            ? "Apply saves it as a draft. Nothing is published."
            : `Applying needs ${toApply.join(" and ")}.`}
        </Notice>
      );
    case "Blocked":
      return (
        <Notice tone="danger" title="Blocked by errors">
          It cannot be approved. Ask for a proposal that fixes the errors below.
        </Notice>
      );
    case "Applied":
      return (
        <>
          <Notice tone="success" title={`Saved as draft version ${workflow?.version}`}>
            Publish it in Elsa when you want it to run.
          </Notice>
          {dropped && (
            <Notice tone="warning" title="Elsa did not keep all of it">
              {dropped.join(", ")}
            </Notice>
          )}
        </>
      );
    case "Rejected":
      return (
        <Notice tone="neutral" title={`Rejected by ${proposal.reviewedBy}`}>
          {proposal.rejectionReason}
        </Notice>
      );
    case "Expired":
      return (
        <Notice tone="neutral">
          It expired <Time at={proposal.expiresAt} />. Ask for a new one.
        </Notice>
      );
  }
}
