import type { ProposalStatus, ProposalSummary } from "../api/types";
import { Badge } from "../ui/display";
import type { Tone } from "../ui/states";

const statuses: Record<ProposalStatus, [label: string, tone: Tone]> = {
  Validated: ["Needs review", "info"],
  Blocked: ["Blocked", "danger"],
  Approved: ["Approved", "warning"],
  Applied: ["Applied", "success"],
  Rejected: ["Rejected", "neutral"],
  Expired: ["Expired", "neutral"],
};

export function StatusBadge({ status }: { status: ProposalStatus }) {
  const [label, tone] = statuses[status];
  return <Badge tone={tone}>{label}</Badge>;
}

export const isOpen = ({ status }: ProposalSummary) => ["Validated", "Blocked", "Approved"].includes(status);

export const titleOf = (proposal: ProposalSummary) =>
  proposal.workflowName || proposal.baselineWorkflowDefinitionId || "Unnamed workflow";
