import { Check, Save, Undo2 } from "lucide-preact";
import { useState } from "preact/hooks";
import type { api } from "../api/api";
import type { Proposal } from "../api/types";
import { useSession } from "../shell/session";
import { Confirm, Field } from "../ui/controls";
import { isOpen, titleOf } from "./status";

export const toApprove = ["ai:proposals:approve"];
export const toApply = ["ai:proposals:apply", "write:workflow-definitions"];

export type Decide = (verb: Parameters<typeof api.decide>[1], body?: { reason: string }) => void;

/** The buttons that a proposal's state and the person's permissions allow. */
export function Decisions({ proposal, busy, decide }: { proposal: Proposal; busy: boolean; decide: Decide }) {
  const { can } = useSession();
  const [asking, ask] = useState<"reject" | "apply">();
  const { status, kind } = proposal;
  const halted = busy || Boolean(proposal.stale);
  const close = () => ask(undefined);
  return (
    <>
      {isOpen(proposal) && can(...toApprove) && (
        <button type="button" class="button" disabled={busy} onClick={() => ask("reject")}>
          Reject
        </button>
      )}
      {status === "Validated" && can(...toApprove) && (
        <button type="button" class="button primary" disabled={halted} onClick={() => decide("approve")}>
          <Check /> Approve
        </button>
      )}
      {status === "Approved" && can(...toApply) && (
        <button type="button" class="button primary" disabled={halted} onClick={() => ask("apply")}>
          <Save /> Apply
        </button>
      )}
      {status === "Applied" && kind === "WorkflowUpdate" && can("write:workflow-definitions") && (
        <button type="button" class="button" disabled={busy} onClick={() => decide("revert")}>
          <Undo2 /> Propose a revert
        </button>
      )}
      {asking === "apply" && (
        <Confirm title="Apply this proposal?" verb="Save as draft" onConfirm={() => decide("apply")} onClose={close}>
          <p>
            Weaver checks it once more and saves <strong>{titleOf(proposal)}</strong> as a draft. Nothing is published.
          </p>
        </Confirm>
      )}
      {asking === "reject" && (
        <Confirm
          title="Reject this proposal?"
          verb="Reject proposal"
          destructive
          onConfirm={({ reason = "" }) => decide("reject", { reason })}
          onClose={close}
        >
          <Field label="Reason" hint="It is kept with the proposal and in the audit log.">
            {(control) => <textarea {...control} name="reason" rows={3} required />}
          </Field>
        </Confirm>
      )}
    </>
  );
}
