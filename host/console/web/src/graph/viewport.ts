// Pan and zoom, by pointer, wheel and keyboard.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Point, Rect } from "./layout";

interface View extends Point {
  scale: number;
}

const margin = 28;
const zoomStep = 1.25;
const panStep = 80;
const largestScale = 2;
/** Below this, labels are too small to read. */
const readableScale = 0.62;
/** A press that moves less than this is a click. */
const dragThreshold = 4;

/** The view follows the frame's size until the person moves it. Focus is the part that matters most. */
export function useViewport(content: { width: number; height: number }, focus?: Rect) {
  const frame = useRef<HTMLDivElement>(null);
  const pointers = useRef(new Map<number, Point>()).current;
  const [chosen, choose] = useState<View>();
  const [, measure] = useState<unknown>();
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  const size = () => ({ width: frame.current?.clientWidth ?? 0, height: frame.current?.clientHeight ?? 0 });
  const fittingScale = () => {
    const { width, height } = size();
    return Math.max(0.001, Math.min(1, (width - 2 * margin) / content.width, (height - 2 * margin) / content.height));
  };
  const centredOn = (rect: Rect, scale: number): View => ({
    x: size().width / 2 - (rect.x + rect.width / 2) * scale,
    y: size().height / 2 - (rect.y + rect.height / 2) * scale,
    scale,
  });

  const whole = () => centredOn({ x: 0, y: 0, ...content }, fittingScale());

  /** Shows everything if that can be read, and otherwise the focus. */
  const opening = (): View => {
    if (!focus || fittingScale() >= readableScale) return whole();
    const view = centredOn(focus, 0.85);
    return { ...view, y: Math.min(view.y, margin) };
  };
  const view = chosen ?? opening();
  const setView = (change: (old: View) => View) => choose((old) => change(old ?? opening()));

  const pan = (x: number, y: number) => setView((old) => ({ ...old, x: old.x + x, y: old.y + y }));
  const zoom = (factor: number, at: Point = { x: size().width / 2, y: size().height / 2 }) =>
    setView((old) => {
      const scale = Math.min(largestScale, Math.max(Math.min(fittingScale(), 0.25), old.scale * factor));
      const ratio = scale / old.scale;
      return { x: at.x - (at.x - old.x) * ratio, y: at.y - (at.y - old.y) * ratio, scale };
    });
  const zoomIn = () => zoom(zoomStep);
  const zoomOut = () => zoom(1 / zoomStep);
  const fit = () => choose(whole());

  /** Brings a part into view, unless it can be read where it is. */
  const reveal = (rect: Rect) =>
    setView((old) => {
      const left = old.x + rect.x * old.scale;
      const top = old.y + rect.y * old.scale;
      const { width, height } = size();
      const inside =
        left >= 0 && top >= 0 && left + rect.width * old.scale <= width && top + rect.height * old.scale <= height;
      if (old.scale < readableScale) return centredOn(rect, 1);
      return inside ? old : centredOn(rect, old.scale);
    });

  const inFrame = (event: MouseEvent): Point => {
    const { left = 0, top = 0 } = frame.current?.getBoundingClientRect() ?? {};
    return { x: event.clientX - left, y: event.clientY - top };
  };
  const keys: Record<string, () => void> = {
    ArrowLeft: () => pan(panStep, 0),
    ArrowRight: () => pan(-panStep, 0),
    ArrowUp: () => pan(0, panStep),
    ArrowDown: () => pan(0, -panStep),
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    "0": fit,
  };
  const release = (event: PointerEvent) => pointers.delete(event.pointerId);

  const handlers = {
    ref: frame,
    onPointerDown: (event: PointerEvent) => event.button === 0 && pointers.set(event.pointerId, inFrame(event)),
    onPointerUp: release,
    onPointerCancel: release,
    onPointerLeave: release,
    onPointerMove(event: PointerEvent) {
      const last = pointers.get(event.pointerId);
      const now = inFrame(event);
      if (!last || (!frame.current?.hasPointerCapture(event.pointerId) && distance(last, now) < dragThreshold)) return;
      frame.current?.setPointerCapture(event.pointerId);
      const otherFinger = [...pointers.values()].find((point) => point !== last);
      if (otherFinger) zoom(distance(now, otherFinger) / Math.max(1, distance(last, otherFinger)), otherFinger);
      else pan(now.x - last.x, now.y - last.y);
      pointers.set(event.pointerId, now);
    },
    onWheel(event: WheelEvent) {
      event.preventDefault();
      // A pinch on a trackpad arrives as a wheel event with the control key.
      if (event.ctrlKey || event.metaKey)
        zoom(zoomStep ** Math.max(-1, Math.min(1, -event.deltaY / 30)), inFrame(event));
      else pan(-event.deltaX, -event.deltaY);
    },
    onKeyDown(event: KeyboardEvent) {
      const action = keys[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    },
  };
  return { view, handlers, zoomIn, zoomOut, fit, reveal };
}

const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);
