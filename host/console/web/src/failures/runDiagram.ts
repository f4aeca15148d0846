import { api, everyItem } from "../api/api";
import type { Diagnosis } from "../api/types";
import { type DiagramNode, diagram, flowOf, type Mark, type MarkedConnection, withRootId } from "../graph/diagram";

/** Loads the version of the workflow that a run used, and marks where the run went and where it stopped. */
export async function runDiagram(run: Diagnosis): Promise<DiagramNode> {
  const parts = await everyItem((cursor) => api.graph(run.definitionId, run.version, cursor));
  const graph = withRootId({
    activities: parts.flatMap((part) => part.activities),
    connections: parts.flatMap((part) => part.connections),
  });

  const steps = new Map(run.path?.map((step) => [step.activityId, step]));
  const marks = new Map<string, Mark>();
  for (const id of steps.keys()) marks.set(id, "ran");
  for (const wait of run.waiting ?? []) if (!wait.subWorkflow) marks.set(wait.activityId, "waiting");
  for (const fault of run.otherFaults ?? []) marks.set(fault.activityId, "failed");
  // An activity of a workflow that this one uses is not on this graph, though another may have its id.
  if (run.fault && !run.fault.subWorkflow) marks.set(run.fault.activityId, "failed");

  const connections = flowOf(graph).map((connection): MarkedConnection => {
    const step = steps.get(connection.from);
    const taken = step && steps.has(connection.to) && (step.outcome ?? "Done").split(", ").includes(connection.port);
    return taken ? { ...connection, mark: "ran" } : connection;
  });
  return diagram(graph.activities, connections, ({ id }) => marks.get(id));
}
