// Folds a conversation's events into what is shown.
import type { Attachment, ChatEvent, ProposalNotice, ToolCall } from "../api/types";

export type Entry =
  | { kind: "prompt"; id: number; text: string; attachments: Attachment[] }
  | { kind: "answer"; id: string; text: string }
  | { kind: "tool"; id: string; call: ToolCall; asked: string }
  | { kind: "proposal"; id: string; notice: ProposalNotice }
  | { kind: "error"; id: number; code: string; message: string };

export interface Transcript {
  entries: Entry[];
  /** The sequence of the last event. */
  sequence: number;
  running: boolean;
  agent?: string;
}

export const emptyTranscript: Transcript = { entries: [], sequence: 0, running: false };

export function withEvent(old: Transcript, event: ChatEvent): Transcript {
  const next = { ...old, sequence: event.sequence };
  const find = <Kind extends Entry["kind"]>(kind: Kind, id: string) =>
    old.entries.findLast((entry): entry is Entry & { kind: Kind } => entry.kind === kind && entry.id === id);
  const put = (entry: Entry, replaced?: Entry) => ({
    ...next,
    entries: replaced ? old.entries.with(old.entries.lastIndexOf(replaced), entry) : [...old.entries, entry],
  });

  switch (event.type) {
    case "conversation.started": {
      const { prompt, attachments = [], agent } = event.data;
      return { ...put({ kind: "prompt", id: event.sequence, text: prompt, attachments }), running: true, agent };
    }
    case "assistant.delta": {
      const { messageId: id, content = "" } = event.data;
      const begun = find("answer", id);
      return put({ kind: "answer", id, text: (begun?.text ?? "") + content }, begun);
    }
    case "tool.started":
      return put({ kind: "tool", id: event.data.toolCallId, call: event.data, asked: event.data.summary });
    case "tool.progress":
    case "tool.result": {
      const begun = find("tool", event.data.toolCallId);
      return put({ kind: "tool", id: event.data.toolCallId, call: event.data, asked: begun?.asked ?? "" }, begun);
    }
    case "proposal.created":
    case "proposal.updated": {
      const id = event.data.proposalId;
      return put({ kind: "proposal", id, notice: event.data }, find("proposal", id));
    }
    case "conversation.error":
      return { ...put({ kind: "error", id: event.sequence, ...event.data }), running: false };
    case "conversation.completed":
      return { ...next, running: false };
    default:
      return next;
  }
}
