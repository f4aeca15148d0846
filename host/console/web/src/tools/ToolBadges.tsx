import type { Tool } from "../api/types";
import { Badge } from "../ui/display";

const powers = {
  ReadOnly: <Badge>Read only</Badge>,
  Proposal: <Badge tone="info">Proposes</Badge>,
  Administrative: <Badge tone="danger">Never runs</Badge>,
};

export function ToolBadges({ tool }: { tool: Pick<Tool, "mutability" | "dangerLevel"> }) {
  const { mutability, dangerLevel } = tool;
  return (
    <span class="row">
      {powers[mutability]}
      {dangerLevel !== "Low" && (
        <Badge tone={dangerLevel === "Medium" ? "warning" : "danger"}>{dangerLevel} danger</Badge>
      )}
    </span>
  );
}
