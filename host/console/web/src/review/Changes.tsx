import { ArrowRight } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import type { ActivityChange, Connection, Diff } from "../api/types";
import { ActivityLink, type Selection } from "../graph/GraphView";
import { MarkBadge } from "../graph/marks";
import { shortType } from "../ui/format";
import { ValueChanges } from "./ValueChanges";

interface Pointing {
  selection?: Selection;
  /** Absent where the diff is not that of the graph on show. */
  onSelect?(selection: Selection): void;
}

/** All that a diff holds, as text. */
export function Changes({ diff, ...pointing }: { diff: Diff } & Pointing) {
  const settings = Object.entries({
    Workflow: diff.properties,
    Variables: diff.variables,
    "Workflow inputs": diff.inputs,
    "Workflow outputs": diff.outputs,
    Options: diff.options,
  }).filter(([, changes]) => changes?.length);
  const connections = diff.addedConnections.length + diff.removedConnections.length;
  if (diff.activities.length + connections + settings.length === 0) {
    return <p class="muted">No activity, connection or setting differs.</p>;
  }
  return (
    <>
      {diff.activities.map((activity) => (
        <ActivityCard activity={activity} {...pointing} />
      ))}
      {connections > 0 && (
        <article class="change card">
          <h3>Connections</h3>
          <ul class="connections">
            <ConnectionRows mark="added" connections={diff.addedConnections} />
            <ConnectionRows mark="removed" connections={diff.removedConnections} />
          </ul>
        </article>
      )}
      {settings.map(([title, changes]) => (
        <article key={title} class="change card">
          <h3>{title}</h3>
          <ValueChanges changes={changes} />
        </article>
      ))}
    </>
  );
}

function ActivityCard({ activity, selection, onSelect }: { activity: ActivityChange } & Pointing) {
  const card = useRef<HTMLElement>(null);
  const selected = selection?.id === activity.id;
  useEffect(() => {
    // A link in the same pane points at the graph, and must not scroll itself away.
    if (selected && document.activeElement?.closest(".graph")) card.current?.scrollIntoView({ block: "nearest" });
  }, [selected]);
  return (
    <article ref={card} class="change card" data-selected={selected}>
      <h3>
        {onSelect ? <ActivityLink id={activity.id} onSelect={onSelect} /> : <code>{activity.id}</code>}
        <span class="muted truncate grow" title={activity.type}>
          {shortType(activity.type)}
        </span>
        <MarkBadge mark={activity.change} />
      </h3>
      <ValueChanges changes={activity.inputs} kind="input" />
      <ValueChanges changes={activity.outputs} kind="output" />
      <ValueChanges changes={activity.properties} kind="property" />
    </article>
  );
}

function ConnectionRows({ mark, connections }: { mark: "added" | "removed"; connections: Connection[] }) {
  return connections.map(({ from, to, port }) => (
    <li>
      <span class="grow">
        {from} {port !== "Done" && <span class="muted">({port})</span>} <ArrowRight role="img" aria-label="to" /> {to}
      </span>
      <MarkBadge mark={mark} />
    </li>
  ));
}
