import { MessageSquare } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../api/api";
import type { Diagnosis, Result } from "../api/types";
import { chatAbout } from "../chat/attachments";
import { ActivityLink, GraphView, type Selection } from "../graph/GraphView";
import { Link, pathTo } from "../shell/router";
import { useSession } from "../shell/session";
import { Badge, Code, Facts, Time } from "../ui/display";
import { count } from "../ui/format";
import { useLoad } from "../ui/hooks";
import { Page, Section } from "../ui/Page";
import { Loaded, Notice, type Tone, Warnings } from "../ui/states";
import { FaultCard, WaitCard } from "./causes";
import { runDiagram } from "./runDiagram";

const tones: Record<string, Tone> = { Faulted: "danger", Suspended: "warning", Finished: "success" };

export function RunPage({ id }: { id: string }) {
  const result = useLoad(() => api.diagnose(id), [id]);
  const hasModel = useSession().capabilities?.disabledReasons.length === 0;
  const run = result.data?.items[0];
  const ask = run && hasModel && (
    <Link to={chatAbout({ kind: "WorkflowInstance", referenceId: id })} class="button">
      <MessageSquare /> Ask about this run
    </Link>
  );
  return (
    <Page
      title={id}
      parent={{ to: "failures", label: "Failures" }}
      badges={run && <Badge tone={tones[run.subStatus]}>{run.subStatus}</Badge>}
      actions={ask}
      panes
    >
      <Loaded from={result}>{(data) => run && <RunView run={run} result={data} />}</Loaded>
    </Page>
  );
}

function RunView({ run, result }: { run: Diagnosis; result: Result }) {
  const [selection, select] = useState<Selection>();
  const diagram = useLoad(() => runDiagram(run), [run.instanceId]);
  const parent = run.parentWorkflowInstanceId;
  return (
    <>
      {diagram.data ? (
        <GraphView diagram={diagram.data} selection={selection} onSelect={select} />
      ) : (
        <section class="graph centred" aria-label="Graph">
          <Loaded from={diagram}>{() => null}</Loaded>
        </section>
      )}
      <div class="inspector">
        <Notice tone={tones[run.subStatus] ?? "neutral"}>{result.summary}</Notice>
        <Warnings of={result.warnings} />
        {run.fault && (
          <Section title="Fault">
            <FaultCard fault={run.fault} onSelect={select} />
          </Section>
        )}
        {run.otherFaults && (
          <Section title="Other faults">
            {run.otherFaults.map(({ activityId, message }) => (
              <p>
                <ActivityLink id={activityId} onSelect={select} /> {message}
              </p>
            ))}
          </Section>
        )}
        {run.waiting && (
          <Section title="Waiting">
            {run.waiting.map((wait) => (
              <WaitCard wait={wait} onSelect={select} />
            ))}
          </Section>
        )}
        {run.variables !== undefined && (
          <Section title="Variables">
            <Code value={run.variables} />
          </Section>
        )}
        {run.path && (
          <Section title="Path">
            <ol class="path">
              {run.path.map(({ activityId, outcome, times }, index) => (
                <li>
                  <ActivityLink id={activityId} onSelect={select} />{" "}
                  <span class="muted">
                    {outcome} {times && `× ${times}`}
                    {index === 0 && run.pathOmitted && `, then ${count(run.pathOmitted, "step")} not shown`}
                  </span>
                </li>
              ))}
            </ol>
          </Section>
        )}
        <Section title="Details">
          <Facts
            of={{
              Workflow: `${run.workflowName || run.definitionId}, version ${run.version}`,
              "Correlation id": run.correlationId,
              "Started by": parent && <Link to={pathTo("runs", parent)}>{parent}</Link>,
              Updated: run.updatedAt && <Time at={run.updatedAt} />,
            }}
          />
        </Section>
      </div>
    </>
  );
}
