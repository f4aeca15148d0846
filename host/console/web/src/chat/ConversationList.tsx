import { Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../api/api";
import type { Conversation, Page } from "../api/types";
import { Link, navigate, pathTo } from "../shell/router";
import { Confirm, IconButton } from "../ui/controls";
import { Time } from "../ui/display";
import { type Pages, useAction } from "../ui/hooks";
import { Loaded, More, Notice } from "../ui/states";

interface ConversationListProps {
  conversations: Pages<Page<Conversation>>;
  current?: string;
  /** A narrow window shows the list only on request. */
  shown: boolean;
}

export function ConversationList({ conversations, current, shown }: ConversationListProps) {
  const [doomed, doom] = useState<Conversation>();
  const action = useAction();
  const remove = ({ id }: Conversation) =>
    action.run(async () => {
      await api.deleteConversation(id);
      if (id === current) navigate("");
      conversations.reload();
    });
  return (
    <nav class="picklist" aria-label="Past conversations" data-shown={shown}>
      <h2>Conversations</h2>
      {action.error && <Notice tone="danger">{action.error.message}</Notice>}
      <Loaded from={conversations}>
        {({ items }) =>
          items.map((item) => (
            <div key={item.id} class="pick-row">
              <Link to={pathTo("chat", item.id)} class="pick" aria-current={item.id === current && "page"}>
                <span class="truncate">{item.title}</span>
                <span class="hint">
                  <Time at={item.updatedAt} />
                </span>
              </Link>
              <IconButton icon={Trash2} label={`Delete ${item.title}`} onClick={() => doom(item)} />
            </div>
          ))
        }
      </Loaded>
      <More of={conversations} />
      {doomed && (
        <Confirm
          title="Delete this conversation?"
          verb="Delete"
          destructive
          onConfirm={() => remove(doomed)}
          onClose={() => doom(undefined)}
        >
          <p>“{doomed.title}” cannot be brought back. Its proposals and audit records stay.</p>
        </Confirm>
      )}
    </nav>
  );
}
