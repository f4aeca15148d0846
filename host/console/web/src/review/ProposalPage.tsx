import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { api } from "../api/api";
import type { Proposal } from "../api/types";
import { changeDiagram } from "../graph/diagram";
import { GraphView, type Selection } from "../graph/GraphView";
import { Link, navigate, pathTo } from "../shell/router";
import { useSession } from "../shell/session";
import { Badge, Code, Disclosure, Facts, Time } from "../ui/display";
import { useAction, useLoad } from "../ui/hooks";
import { Markdown } from "../ui/Markdown";
import { Page, Section } from "../ui/Page";
import { Loaded, Notice } from "../ui/states";
import { Changes } from "./Changes";
import { type Decide, Decisions } from "./Decisions";
import { Findings } from "./Findings";
import { Standing } from "./Standing";
import { isOpen, StatusBadge, titleOf } from "./status";

const parent = { to: "proposals", label: "Review" };

export function ProposalPage({ id }: { id: string }) {
  const load = useLoad(() => api.proposal(id), [id]);
  const action = useAction();
  const { me } = useSession();
  const proposal = load.data;
  if (!proposal) {
    return (
      <Page title="Proposal" parent={parent}>
        <Loaded from={load}>{() => null}</Loaded>
        {load.error?.status === 404 && (me.tenants?.length ?? 0) > 1 && (
          <Notice tone="neutral">
            This is the tenant {me.tenant}. If the link is from another, switch to that one and look in its queue.
          </Notice>
        )}
      </Page>
    );
  }

  const decide: Decide = (verb, body) =>
    action.run(async () => {
      try {
        const outcome = await api.decide(id, verb, body);
        if (outcome.id === id) load.set(outcome);
        else navigate(pathTo("proposals", outcome.id));
      } catch (cause) {
        // A refusal often means that the proposal or its workflow has moved on.
        await api.proposal(id).then(load.set, () => {});
        throw cause;
      }
    });
  const badges = (
    <>
      <StatusBadge status={proposal.status} />
      {proposal.stale && <Badge tone="warning">Stale</Badge>}
    </>
  );
  const actions = <Decisions proposal={proposal} busy={action.busy} decide={decide} />;
  return (
    <Page title={titleOf(proposal)} parent={parent} badges={badges} actions={actions} panes>
      <Review proposal={proposal} refusal={action.error?.message} />
    </Page>
  );
}

function Review({ proposal, refusal }: { proposal: Proposal; refusal?: string }) {
  const [selection, select] = useState<Selection>();
  // A proposal's graphs never change, so a decision leaves the view where it is.
  const diagram = useMemo(
    () => changeDiagram(proposal.graphPreview, proposal.baselineGraph, proposal.graphDiff),
    [proposal.id],
  );
  const findings = useMemo(
    () => Map.groupBy([...proposal.validationDiagnostics, ...proposal.risks], ({ activityId }) => activityId),
    [proposal],
  );
  // A decision's outcome is at the top, from which the reviewer may have scrolled away.
  const inspector = useRef<HTMLDivElement>(null);
  const openedAs = useRef(proposal.status).current;
  useEffect(() => {
    if (refusal || proposal.status !== openedAs)
      inspector.current?.firstElementChild?.scrollIntoView({ block: "nearest" });
  }, [refusal, proposal.status]);
  return (
    <>
      <GraphView diagram={diagram} findings={findings} selection={selection} onSelect={select} />
      <div ref={inspector} class="inspector">
        {refusal && refusal !== proposal.stale?.reason && <Notice tone="danger">{refusal}</Notice>}
        <Standing proposal={proposal} />
        <Section title="Rationale">
          <Markdown text={proposal.rationale} />
        </Section>
        <Findings proposal={proposal} onSelect={select} />
        <Section title="Changes">
          <Changes diff={proposal.graphDiff} selection={selection} onSelect={select} />
        </Section>
        <Section title="Details">
          <History proposal={proposal} />
          <Disclosure summary="Workflow JSON">
            <Code value={proposal.workflowPayload} />
          </Disclosure>
        </Section>
      </div>
    </>
  );
}

function History({ proposal }: { proposal: Proposal }) {
  const { me, can } = useSession();
  const by = (actor?: string, at?: string) =>
    actor && (
      <>
        {actor}, <Time at={at} />
      </>
    );
  const conversationId = proposal.createdBy === me.actor && proposal.conversationId;
  return (
    <Facts
      of={{
        Workflow: proposal.baselineWorkflowDefinitionId ?? proposal.workflow?.definitionId ?? "New",
        "Called by": proposal.consumers?.join(", "),
        Reverts: proposal.reverts && <Link to={pathTo("proposals", proposal.reverts)}>An earlier proposal</Link>,
        "Asked by": by(proposal.createdBy, proposal.createdAt),
        "Reviewed by": by(proposal.reviewedBy, proposal.reviewedAt),
        "Applied by": by(proposal.appliedBy, proposal.appliedAt),
        Expires: isOpen(proposal) && <Time at={proposal.expiresAt} />,
        Source: conversationId && <Link to={pathTo("chat", conversationId)}>Open the conversation</Link>,
        Audit: can("ai:audit:view") && <Link to={`audit?proposalId=${proposal.id}`}>Show its records</Link>,
      }}
    />
  );
}
