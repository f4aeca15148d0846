import { ArrowUp, Paperclip, Square } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Attachment, ChatRequest } from "../api/types";
import { AgentSelect } from "../shell/AgentSelect";
import { useSession } from "../shell/session";
import { Form } from "../ui/controls";
import { useAction } from "../ui/hooks";
import { Notice } from "../ui/states";
import { AttachmentPicker } from "./AttachmentPicker";
import { attachmentsInLink, readable } from "./attachments";
import { Chips } from "./Chips";

interface ComposerProps {
  draft: string;
  onDraft(text: string): void;
  /** The agent of the conversation's last turn. */
  lastAgent?: string;
  running: boolean;
  onSend(message: ChatRequest): Promise<unknown>;
  onStop(): Promise<unknown>;
}

export function Composer({ draft, onDraft, lastAgent, running, onSend, onStop }: ComposerProps) {
  const { capabilities, can } = useSession();
  const kinds = readable(capabilities?.supportedAttachmentKinds ?? [], can);
  const [attachments, setAttachments] = useState(attachmentsInLink);
  const [agent = lastAgent, setAgent] = useState<string>();
  const [picking, setPicking] = useState(false);
  const action = useAction();
  const input = useRef<HTMLTextAreaElement>(null);
  useEffect(() => input.current?.focus(), [draft, attachments]);

  const canSend = draft.trim() !== "" && !running && !action.busy;
  // The draft stays until the host has taken it.
  const send = () =>
    canSend &&
    action.run(async () => {
      await onSend({ message: draft, agent: agent || undefined, attachments });
      onDraft("");
      setAttachments([]);
    });
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    send();
  };
  const without = ({ kind, referenceId }: Attachment) =>
    attachments.filter((other) => other.kind !== kind || other.referenceId !== referenceId);

  return (
    <>
      {action.error && <Notice tone="danger">{action.error.message}</Notice>}
      <Form class="composer card" onSubmit={send}>
        <Chips attachments={attachments} onRemove={(one) => setAttachments(without(one))} />
        <textarea
          ref={input}
          aria-label="Message"
          placeholder="Ask a question, or describe a change"
          rows={2}
          readOnly={action.busy}
          value={draft}
          onInput={(event) => onDraft(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <div class="row">
          {kinds.length > 0 && (
            <button type="button" class="button" onClick={() => setPicking(true)}>
              <Paperclip /> Attach
            </button>
          )}
          <AgentSelect value={agent} onChange={setAgent} />
          <span class="grow" />
          {running ? (
            <button key="stop" type="button" class="button" onClick={() => action.run(onStop)}>
              <Square /> Stop
            </button>
          ) : (
            <button key="send" type="submit" class="button primary" disabled={!canSend}>
              <ArrowUp /> Send
            </button>
          )}
        </div>
      </Form>
      {picking && (
        <AttachmentPicker
          kinds={kinds}
          onPick={(one) => setAttachments([...without(one), one])}
          onClose={() => setPicking(false)}
        />
      )}
    </>
  );
}
