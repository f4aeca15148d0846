import { CircleAlert, Maximize, ZoomIn, ZoomOut } from "lucide-preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { IconButton } from "../ui/controls";
import { count } from "../ui/format";
import { type DiagramNode, labelOf } from "./diagram";
import { type Findings, GraphDrawing } from "./GraphDrawing";
import { type Box, type Drawing, layOut, nodeHeight } from "./layout";
import { useViewport } from "./viewport";

/** A new object for each choice, so that choosing an activity again brings it back into view. */
export interface Selection {
  id: string;
}

interface GraphViewProps {
  diagram: DiagramNode;
  findings?: Findings;
  selection?: Selection;
  onSelect(selection: Selection): void;
}

export function GraphView({ diagram, findings, selection, onSelect }: GraphViewProps) {
  const drawing = useMemo(() => tryLayOut(diagram), [diagram]);
  if (!drawing) {
    return (
      <section class="graph centred muted" aria-label="Graph">
        <CircleAlert /> This graph could not be drawn.
      </section>
    );
  }
  return <Canvas drawing={drawing} findings={findings} selection={selection} onSelect={onSelect} />;
}

function tryLayOut(diagram: DiagramNode): Drawing | undefined {
  try {
    return layOut(diagram);
  } catch (cause) {
    // The rest of the page still says all that the graph would.
    console.error(cause);
    return undefined;
  }
}

const headOf = (box: Box) => ({ ...box, height: nodeHeight });

function Canvas({ drawing, findings, selection, onSelect }: { drawing: Drawing } & Omit<GraphViewProps, "diagram">) {
  const { boxes } = drawing;
  const focus =
    boxes.find(({ node }) => findings?.get(node.activity.id)?.some(({ severity }) => severity === "Error")) ??
    boxes.find(({ node }) => node.mark && node.mark !== "ran") ??
    boxes[0];
  const { view, handlers, zoomIn, zoomOut, fit, reveal } = useViewport(drawing, focus && headOf(focus));

  useLayoutEffect(() => {
    const box = boxes.find(({ node }) => node.activity.id === selection?.id);
    if (box) reveal(headOf(box));
  }, [selection]);

  // Panning moves one element, and draws none of these again.
  const content = useMemo(
    () => <GraphDrawing drawing={drawing} findings={findings} selected={selection?.id} onSelect={onSelect} />,
    [drawing, findings, selection, onSelect],
  );
  const choices = useMemo(
    () => boxes.map(({ node: { activity } }) => <option value={activity.id}>{labelOf(activity)}</option>),
    [boxes],
  );
  return (
    <section class="graph" aria-label="Graph">
      <div
        class="graph-frame"
        role="application"
        aria-label={`${count(boxes.length, "step")}. Arrow keys pan, plus and minus zoom, 0 shows all.`}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys.
        tabIndex={0}
        {...handlers}
      >
        <div class="graph-content" style={{ transform: `translate(${view.x}px, ${view.y}px) scale(${view.scale})` }}>
          {content}
        </div>
      </div>
      <div class="graph-tools">
        <select
          aria-label="Go to activity"
          value={selection?.id ?? ""}
          onChange={(event) => onSelect({ id: event.currentTarget.value })}
        >
          <option value="">Go to activity…</option>
          {choices}
        </select>
        <output class="muted" aria-label="Zoom">
          {Math.max(1, Math.round(view.scale * 100))}%
        </output>
        <IconButton icon={ZoomOut} label="Zoom out" onClick={zoomOut} />
        <IconButton icon={ZoomIn} label="Zoom in" onClick={zoomIn} />
        <IconButton icon={Maximize} label="Show all" onClick={fit} />
      </div>
    </section>
  );
}

/** Names an activity, and points at it on the graph. */
export function ActivityLink({ id, onSelect }: { id: string; onSelect(selection: Selection): void }) {
  return (
    <button type="button" class="activity-link" title="Show on the graph" onClick={() => onSelect({ id })}>
      {id}
    </button>
  );
}
