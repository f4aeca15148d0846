import { Check, GitPullRequest, X } from "lucide-preact";
import type { ProposalNotice, ToolCall } from "../api/types";
import { StatusBadge } from "../review/status";
import { Link, pathTo } from "../shell/router";
import { ResultView, withoutReviewLink } from "../tools/ResultView";
import { Disclosure } from "../ui/display";
import { Markdown } from "../ui/Markdown";
import { Notice, Spinner } from "../ui/states";
import { Chips } from "./Chips";
import type { Entry } from "./transcript";

export function EntryView({ entry, running }: { entry: Entry; running: boolean }) {
  switch (entry.kind) {
    case "prompt":
      return (
        <div class="prompt">
          <p class="verbatim">{entry.text}</p>
          <Chips attachments={entry.attachments} />
        </div>
      );
    case "answer":
      return <Markdown text={entry.text} />;
    case "tool":
      return <ToolRow call={entry.call} asked={entry.asked} pending={running && entry.call.status === "Running"} />;
    case "proposal":
      return <ProposalCard notice={entry.notice} />;
    case "error":
      return <Notice tone={entry.code === "cancelled" ? "neutral" : "danger"}>{entry.message}</Notice>;
  }
}

function ToolRow({ call, asked, pending }: { call: ToolCall; asked: string; pending: boolean }) {
  const completed = call.status === "Completed";
  const Outcome = completed ? Check : X;
  const summary = (
    <>
      <code>{call.toolName}</code>
      <span class="muted truncate grow">{withoutReviewLink(call.summary)}</span>
      {pending ? <Spinner /> : <Outcome class={completed ? "success" : "danger"} role="img" aria-label={call.status} />}
    </>
  );
  return (
    <Disclosure class="tool-call card" summary={summary}>
      <p class="muted">{asked}</p>
      {!pending && <ResultView result={{ summary: call.summary, ...call.output }} />}
    </Disclosure>
  );
}

function ProposalCard({ notice }: { notice: ProposalNotice }) {
  return (
    <div class="proposal-card card">
      <GitPullRequest />
      <span class="grow">{withoutReviewLink(notice.summary)}</span>
      <StatusBadge status={notice.status} />
      <Link to={pathTo("proposals", notice.proposalId)} class="button primary">
        Open proposal
      </Link>
    </div>
  );
}
