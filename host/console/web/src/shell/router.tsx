import type { AnchorHTMLAttributes } from "preact";
import { useEventUpdates } from "../ui/hooks";

/** The path at which the host is served, with a slash at its end. A proxy may put it below "/". */
export const root = new URL("..", import.meta.url).pathname;

const moved = "popstate";

/** Goes to a path that is relative to the root. */
export function navigate(to: string, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", root + to);
  dispatchEvent(new Event(moved));
}

/** A segment that is not UTF-8 names nothing, which the host will say. */
function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

export function useRoute() {
  useEventUpdates(moved);
  return {
    segments: location.pathname.slice(root.length).split("/").map(decode),
    query: new URLSearchParams(location.search),
  };
}

export const pathTo = (section: string, id: string) => `${section}/${encodeURIComponent(id)}`;

export function Link({ to, children, ...attributes }: { to: string } & AnchorHTMLAttributes<HTMLAnchorElement>) {
  const follow = (event: MouseEvent) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  };
  return (
    <a {...attributes} href={root + to} onClick={follow}>
      {children}
    </a>
  );
}
