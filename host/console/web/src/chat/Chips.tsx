import { X } from "lucide-preact";
import type { Attachment } from "../api/types";
import { IconButton } from "../ui/controls";
import { kindLabel } from "./attachments";

export function Chips({ attachments, onRemove }: { attachments: Attachment[]; onRemove?(one: Attachment): void }) {
  if (attachments.length === 0) return null;
  return (
    <ul class="row wrap" aria-label="Attachments">
      {attachments.map((attachment) => (
        <li class="chip">
          <span class="muted">{kindLabel(attachment.kind)}</span>
          <span class="truncate">{attachment.referenceId}</span>
          {onRemove && (
            <IconButton icon={X} label={`Remove ${attachment.referenceId}`} onClick={() => onRemove(attachment)} />
          )}
        </li>
      ))}
    </ul>
  );
}
