// Places a diagram from top to bottom. Each container is laid out by itself, innermost first.
import { layout as dagre, type EdgeLabel, Graph, type GraphLabel, type NodeLabel } from "@dagrejs/dagre";
import type { DiagramEdge, DiagramNode, Mark } from "./diagram";

export interface Point {
  x: number;
  y: number;
}

export interface Rect extends Point {
  width: number;
  height: number;
}

export interface Box extends Rect {
  node: DiagramNode;
}

export interface Line {
  points: Point[];
  mark?: Mark;
  label: string;
  labelAt: Point;
}

export interface Drawing {
  width: number;
  height: number;
  /** A container comes before what it holds. */
  boxes: Box[];
  lines: Line[];
}

export const nodeHeight = 46;
const nodeWidth = 216;
const padding = 18;
const labelHeight = 18;
const longestLabel = 24;
const characterWidth = 6.5;

export function layOut({ children, edges }: DiagramNode): Drawing {
  if (children.length === 0) return { width: 0, height: 0, boxes: [], lines: [] };
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ rankdir: "TB", nodesep: 28, edgesep: 20, ranksep: 40 });

  // Dagre gets numbers for names, since ids may repeat or be words such as "constructor".
  const names = new Map(children.map((child, index) => [child, String(index)]));
  const nameOf = (node: DiagramNode) => names.get(node) ?? "";
  const parts = children.map((node) => {
    const inner = layOut(node);
    const place: NodeLabel = {
      width: Math.max(nodeWidth, inner.width + 2 * padding),
      height: nodeHeight + (inner.height && inner.height + 2 * padding),
    };
    graph.setNode(nameOf(node), place);
    return { node, inner, place };
  });
  const routes = edges.map((edge, index) => {
    const label = edgeLabel(edge);
    const route: EdgeLabel = label
      ? { width: label.length * characterWidth + 12, height: labelHeight, labelpos: "c" }
      : {};
    graph.setEdge(nameOf(edge.from), nameOf(edge.to), route, String(index));
    return { edge, label, route };
  });
  dagre(graph, { useDynamic: false });

  const { width = 0, height = 0 } = graph.graph();
  const drawing: Drawing = { width, height, boxes: [], lines: [] };
  for (const { node, inner, place } of parts) {
    const { x = 0, y = 0, width, height } = place;
    const box = { node, x: x - width / 2, y: y - height / 2, width, height };
    drawing.boxes.push(box);
    include(drawing, inner, { x: x - inner.width / 2, y: box.y + nodeHeight + padding });
  }
  for (const { edge, label, route } of routes) {
    const labelAt = { x: route.x ?? 0, y: route.y ?? 0 };
    drawing.lines.push({ points: route.points ?? [], mark: edge.mark, label, labelAt });
  }
  return drawing;
}

function edgeLabel({ port, mark }: DiagramEdge): string {
  const outcome = port === "Done" ? "" : port;
  const short = outcome.length > longestLabel ? `${outcome.slice(0, longestLabel - 1)}…` : outcome;
  if (mark === "added") return `+ ${short}`.trim();
  if (mark === "removed") return `− ${short}`.trim();
  return short;
}

function include(drawing: Drawing, inner: Drawing, origin: Point) {
  const move = ({ x, y }: Point) => ({ x: x + origin.x, y: y + origin.y });
  for (const box of inner.boxes) drawing.boxes.push({ ...box, ...move(box) });
  for (const line of inner.lines) {
    drawing.lines.push({ ...line, points: line.points.map(move), labelAt: move(line.labelAt) });
  }
}

/** Returns an SVG path through the points, with rounded bends. */
export function curve(points: Point[]): string {
  const steps = points.map((point, index) => {
    const next = points[index + 1];
    if (index === 0) return `M${point.x},${point.y}`;
    if (!next) return `L${point.x},${point.y}`;
    return `Q${point.x},${point.y} ${(point.x + next.x) / 2},${(point.y + next.y) / 2}`;
  });
  return steps.join("");
}
