import { useState } from "preact/hooks";
import type { Attachment } from "../api/types";
import { useSession } from "../shell/session";
import { Dialog, Tabs } from "../ui/controls";
import { useLoad, useSettled } from "../ui/hooks";
import { Loaded } from "../ui/states";
import { inPickerOrder, kindLabel, kindOf } from "./attachments";

interface PickerProps {
  kinds: string[];
  onPick(attachment: Attachment): void;
  onClose(): void;
}

export function AttachmentPicker({ kinds, onPick, onClose }: PickerProps) {
  const { can } = useSession();
  const offered = inPickerOrder(kinds);
  const [kind, setKind] = useState(offered[0] ?? "");
  const [text, setText] = useState("");
  const query = useSettled(text.trim());
  const { placeholder, search } = kindOf(kind);
  const found = useLoad(() => search(query, can("ai:runtime:analyze")), [kind, query]);
  const pick = (referenceId: string) => {
    onClose();
    onPick({ kind, referenceId });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const first = found.data?.[0];
    if (event.key !== "Enter" || !first || query !== text.trim()) return;
    event.preventDefault();
    pick(first.referenceId);
  };
  return (
    <Dialog title="Attach" onClose={onClose}>
      <div class="stack">
        <Tabs label="Kind" options={offered.map((one) => [one, kindLabel(one)])} value={kind} onChange={setKind} />
        <input
          type="search"
          aria-label={placeholder}
          placeholder={placeholder}
          autofocus
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <div class="candidates">
          <Loaded from={found}>
            {(candidates) =>
              candidates.length === 0 ? (
                <p class="state muted">Nothing matches.</p>
              ) : (
                candidates.map(({ referenceId, title, detail }) => (
                  <button key={referenceId} type="button" class="pick" onClick={() => pick(referenceId)}>
                    <span class="truncate">{title || referenceId}</span>
                    <span class="hint truncate">{detail}</span>
                  </button>
                ))
              )
            }
          </Loaded>
        </div>
        <div class="row">
          <p class="hint grow">Attachments also limit which runs the model can read, until you attach others.</p>
          <button type="button" class="button" onClick={onClose}>
            Cancel
          </button>
        </div>
      </div>
    </Dialog>
  );
}
