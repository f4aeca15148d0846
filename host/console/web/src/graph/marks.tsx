import { Check, Hourglass, type LucideIcon, Minus, Pencil, Plus, X } from "lucide-preact";
import { Badge } from "../ui/display";
import type { Tone } from "../ui/states";
import type { Mark } from "./diagram";

/** Each mark has a word and a sign, so that none depends on its colour. */
export const marks: Record<Mark, { label: string; icon: LucideIcon; tone: Tone }> = {
  added: { label: "Added", icon: Plus, tone: "success" },
  changed: { label: "Changed", icon: Pencil, tone: "warning" },
  removed: { label: "Removed", icon: Minus, tone: "danger" },
  failed: { label: "Failed", icon: X, tone: "danger" },
  waiting: { label: "Waiting", icon: Hourglass, tone: "warning" },
  ran: { label: "Ran", icon: Check, tone: "info" },
};

export function MarkBadge({ mark }: { mark: Mark }) {
  const { label, icon: Icon, tone } = marks[mark];
  return (
    <Badge tone={tone}>
      <Icon />
      {label}
    </Badge>
  );
}
