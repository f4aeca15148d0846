// Turns the API's graphs into a tree of marked nodes, which is what gets drawn.
import type { Activity, Connection, Diff, Graph } from "../api/types";
import { shortType } from "../ui/format";

export type Mark = "added" | "changed" | "removed" | "failed" | "waiting" | "ran";

export interface DiagramNode {
  activity: Activity;
  mark?: Mark;
  children: DiagramNode[];
  /** The connections between its children. */
  edges: DiagramEdge[];
}

export interface DiagramEdge {
  from: DiagramNode;
  to: DiagramNode;
  port: string;
  mark?: Mark;
}

export interface MarkedConnection extends Connection {
  mark?: Mark;
}

export const labelOf = (activity: Activity) => activity.displayText || activity.name || activity.id;
export const typeOf = (activity: Activity) => shortType(activity.missingType ?? activity.type);

/** Returns a node that stands for the canvas. Activities come in document order, each after its parent. */
export function diagram(
  activities: Activity[],
  connections: MarkedConnection[],
  markOf: (activity: Activity) => Mark | undefined,
): DiagramNode {
  const canvas: DiagramNode = { activity: { id: "", type: "" }, children: [], edges: [] };
  const placed = new Map<string, { node: DiagramNode; parent: DiagramNode }>();
  for (const activity of activities) {
    const parent = (activity.parentId !== undefined && placed.get(activity.parentId)?.node) || canvas;
    const node: DiagramNode = { activity, mark: markOf(activity), children: [], edges: [] };
    parent.children.push(node);
    if (!placed.has(activity.id)) placed.set(activity.id, { node, parent });
  }
  for (const { port, mark, ...ends } of connections) {
    const from = placed.get(ends.from);
    const to = placed.get(ends.to);
    if (from && to && from.parent === to.parent) from.parent.edges.push({ from: from.node, to: to.node, port, mark });
  }
  // A root flowchart is the canvas itself.
  const [root, ...others] = canvas.children;
  return root?.activity.type === "Elsa.Flowchart" && !root.mark && others.length === 0 ? root : canvas;
}

/** A root may have no id, and then its children name no parent. Diffs call such a root "root". */
export function withRootId(graph: Graph): Graph {
  const [root, ...others] = graph.activities;
  if (root?.id !== "") return graph;
  return { ...graph, activities: [{ ...root, id: "root" }, ...others.map((one) => ({ parentId: "root", ...one }))] };
}

/** Returns a graph's connections, with those that the order of a sequence implies. */
export function flowOf({ activities, connections }: Graph): Connection[] {
  const sequences = new Set(activities.filter(({ type }) => type === "Elsa.Sequence").map(({ id }) => id));
  const lastStep = new Map<string, string>();
  const flow = [...connections];
  for (const { id, parentId } of activities) {
    if (parentId === undefined || !sequences.has(parentId)) continue;
    const from = lastStep.get(parentId);
    if (from !== undefined) flow.push({ from, to: id, port: "Done" });
    lastStep.set(parentId, id);
  }
  return flow;
}

/** Lays a workflow over its baseline, so that what was removed shows where it was. */
export function changeDiagram(outcome: Graph, baseline: Graph | undefined, diff: Diff): DiagramNode {
  const after = withRootId(outcome);
  const before = withNewIds(withRootId(baseline ?? { activities: [], connections: [] }), diff);
  const removedIds = new Set(diff.removedActivityIds);
  const removed = new Set(before.activities.filter(({ id }) => removedIds.has(id)));
  const marks = new Map(diff.activities.flatMap(({ id, change }) => (change === "removed" ? [] : [[id, change]])));

  const oldFlow = flowOf(before);
  const newFlow = flowOf(after);
  const connections = [
    ...markMissing(newFlow, oldFlow, "added"),
    ...markMissing(oldFlow, newFlow, "removed").filter(({ mark }) => mark),
  ];
  return diagram([...after.activities, ...removed], connections, (activity) =>
    removed.has(activity) ? "removed" : marks.get(activity.id),
  );
}

function markMissing(connections: Connection[], from: Connection[], mark: Mark): MarkedConnection[] {
  const key = (connection: Connection) => JSON.stringify([connection.from, connection.to, connection.port]);
  const present = new Set(from.map(key));
  return connections.map((connection) => (present.has(key(connection)) ? connection : { ...connection, mark }));
}

/** Gives renamed activities of the baseline the ids that they have now. */
function withNewIds(graph: Graph, diff: Diff): Graph {
  const renames = new Map<unknown, string>();
  for (const { id, properties } of diff.activities) {
    const change = properties?.find(({ name }) => name === "id");
    if (change) renames.set(change.before, id);
  }
  const now = (id: string) => renames.get(id) ?? id;
  return {
    activities: graph.activities.map((a) => ({ ...a, id: now(a.id), parentId: a.parentId && now(a.parentId) })),
    connections: graph.connections.map((c) => ({ ...c, from: now(c.from), to: now(c.to) })),
  };
}
