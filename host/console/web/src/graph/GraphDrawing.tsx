import { Box as BoxIcon, CircleHelp, Layers, Zap } from "lucide-preact";
import { count } from "../ui/format";
import { toneIcons } from "../ui/states";
import { type DiagramNode, labelOf, typeOf } from "./diagram";
import { curve, type Drawing } from "./layout";
import { MarkBadge, marks } from "./marks";

/** What the checks and risks say, by activity id. */
export type Findings = Map<string | undefined, Finding[]>;

interface Finding {
  severity?: string;
  message: string;
}

interface GraphDrawingProps {
  drawing: Drawing;
  findings?: Findings;
  selected?: string;
  onSelect(selection: { id: string }): void;
}

const lineMarks = ["plain", "added", "removed", "ran"];

export function GraphDrawing({ drawing, findings, selected, onSelect }: GraphDrawingProps) {
  return (
    <>
      {drawing.boxes.map(({ node, x, y, width, height }) => {
        const { id, port } = node.activity;
        const found = findings?.get(id);
        const Icon = iconOf(node);
        return (
          <div
            class={`node ${node.mark ? marks[node.mark].tone : ""}`}
            data-id={id}
            data-mark={node.mark}
            data-container={node.children.length > 0}
            data-selected={id === selected}
            style={{ left: x, top: y, width, height }}
          >
            <button
              type="button"
              tabIndex={-1}
              title={`${labelOf(node.activity)} (${id})`}
              onClick={() => onSelect({ id })}
            >
              <Icon />
              <span class="node-text">
                <strong class="truncate">{labelOf(node.activity)}</strong>
                <span class="truncate">{port ? `${port}: ${typeOf(node.activity)}` : typeOf(node.activity)}</span>
              </span>
              {found && <FindingCount found={found} />}
            </button>
            <span class="node-badges">{node.mark && <MarkBadge mark={node.mark} />}</span>
          </div>
        );
      })}
      <svg class="edges" width={drawing.width} height={drawing.height} aria-hidden="true">
        {lineMarks.map((mark) => (
          <marker
            key={mark}
            id={`arrow-${mark}`}
            data-mark={mark}
            markerUnits="userSpaceOnUse"
            markerWidth="8"
            markerHeight="8"
            refX="7"
            refY="4"
            orient="auto"
          >
            <path d="M0,0L8,4L0,8z" />
          </marker>
        ))}
        {drawing.lines.map(({ points, mark = "plain" }) => (
          <path class="edge" data-mark={mark} d={curve(points)} marker-end={`url(#arrow-${mark})`} />
        ))}
      </svg>
      {drawing.lines.map(
        ({ label, labelAt, mark }) =>
          label && (
            <span class="edge-label" data-mark={mark} style={{ left: labelAt.x, top: labelAt.y }}>
              {label}
            </span>
          ),
      )}
    </>
  );
}

function FindingCount({ found }: { found: Finding[] }) {
  const tone = found.some(({ severity }) => severity === "Error") ? "danger" : "warning";
  const Icon = toneIcons[tone];
  const title = found.map(({ message }) => message).join("\n");
  return (
    <span class={`node-findings ${tone}`} role="img" aria-label={count(found.length, "finding")} title={title}>
      <Icon />
      {found.length}
    </span>
  );
}

function iconOf({ activity, children }: DiagramNode) {
  if (activity.missingType) return CircleHelp;
  if (activity.canStartWorkflow) return Zap;
  return children.length > 0 ? Layers : BoxIcon;
}
