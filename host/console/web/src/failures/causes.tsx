// The activities at which a run failed or waits, with their inputs.
import type { ComponentChildren } from "preact";
import type { Fault, Subject, Wait } from "../api/types";
import type { Mark } from "../graph/diagram";
import { ActivityLink, type Selection } from "../graph/GraphView";
import { MarkBadge } from "../graph/marks";
import { Link, pathTo } from "../shell/router";
import { Facts, Time } from "../ui/display";
import { count, shortType, valueText } from "../ui/format";

type OnSelect = (selection: Selection) => void;

export function FaultCard({ fault, onSelect }: { fault: Fault; onSelect: OnSelect }) {
  const { recurrence } = fault;
  return (
    <SubjectCard subject={fault} mark="failed" onSelect={onSelect}>
      <Facts
        of={{
          Error: fault.exceptionMessage,
          Incident: fault.message,
          Exception: fault.exceptionType && shortType(fault.exceptionType),
          "Thrown at": fault.thrownAt,
          Within: fault.engineFault ? "The workflow engine" : fault.subWorkflow,
          Hit: recurrence && `${recurrence.instances} of ${count(recurrence.runs, "run")}`,
          "Began with": recurrence?.beganWithVersion && `Version ${recurrence.sinceVersion}`,
        }}
      />
    </SubjectCard>
  );
}

export function WaitCard({ wait, onSelect }: { wait: Wait; onSelect: OnSelect }) {
  const { child } = wait;
  return (
    <SubjectCard subject={wait} mark="waiting" onSelect={onSelect}>
      <Facts
        of={{
          Since: wait.since && <Time at={wait.since} />,
          For: wait.noBookmark ? "Nothing: it has no bookmark" : wait.for !== undefined && valueText(wait.for),
          Within: wait.subWorkflow,
          "Child run": child && (
            <>
              <Link to={pathTo("runs", child.instanceId)}>{child.instanceId}</Link> {child.subStatus}
            </>
          ),
        }}
      />
    </SubjectCard>
  );
}

function SubjectCard(props: { subject: Subject; mark: Mark; onSelect: OnSelect; children: ComponentChildren }) {
  const { activityId, activityType = "", inputs } = props.subject;
  return (
    <article class="change card">
      <h3>
        {activityId && <ActivityLink id={activityId} onSelect={props.onSelect} />}
        <span class="muted truncate grow">{shortType(activityType)}</span>
        <MarkBadge mark={props.mark} />
      </h3>
      <div class="value-change">{props.children}</div>
      {inputs?.map(({ name, syntax, expression, value }) => (
        <div key={name} class="value-change">
          <div>
            <strong>{name}</strong> <span class="muted">{value === undefined ? "input, not evaluated" : "input"}</span>
          </div>
          <Value label={syntax} value={expression} />
          <Value label="Value" value={value} />
        </div>
      ))}
    </article>
  );
}

function Value({ label, value }: { label?: string; value: unknown }) {
  if (value === undefined) return null;
  return (
    <div class="side neutral">
      <span class="side-label">{label}</span>
      <code>{valueText(value)}</code>
    </div>
  );
}
