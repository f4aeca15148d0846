import { History, SquarePen } from "lucide-preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { api } from "../api/api";
import { Link, navigate, pathTo } from "../shell/router";
import { useSession } from "../shell/session";
import { usePages, useRedraw } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Failure, Loading, Notice, Spinner } from "../ui/states";
import { Composer } from "./Composer";
import { ConversationList } from "./ConversationList";
import { EntryView } from "./EntryView";
import { LiveConversation } from "./LiveConversation";
import { NoModel, Welcome } from "./Welcome";

export function ChatPage({ id }: { id?: string }) {
  const conversations = usePages(api.conversations, []);
  const [listShown, showList] = useState(false);
  // A new conversation keeps its thread when it gets its id.
  const thread = useRef({ id, key: 0 }).current;
  if (thread.id !== id) Object.assign(thread, { id, key: thread.key + 1 });
  const started = (id: string) => {
    thread.id = id;
    navigate(pathTo("chat", id), { replace: true });
    conversations.reload();
  };

  const items = conversations.data?.items ?? [];
  const hasList = items.length > 0 || conversations.error;
  const actions = (
    <>
      {hasList && (
        <button type="button" class="button narrow-only" aria-expanded={listShown} onClick={() => showList(!listShown)}>
          <History /> History
        </button>
      )}
      {id && (
        <Link to="" class="button">
          <SquarePen /> New chat
        </Link>
      )}
    </>
  );
  return (
    <Page title={items.find((item) => item.id === id)?.title ?? "Chat"} actions={actions} panes>
      {hasList && <ConversationList conversations={conversations} current={id} shown={listShown} />}
      <Thread key={thread.key} id={id} onStarted={started} />
    </Page>
  );
}

function Thread({ id, onStarted }: { id?: string; onStarted(id: string): void }) {
  const reasons = useSession().capabilities?.disabledReasons ?? [];
  const redraw = useRedraw();
  const live = useMemo(() => new LiveConversation(id, redraw), []);
  useEffect(() => {
    if (live.id) live.open();
    return () => live.close();
  }, [live]);
  useLayoutEffect(() => {
    if (live.id && !id) onStarted(live.id);
  }, [live.id]);

  const [draft, setDraft] = useState("");
  const scroller = useFollowing();
  const { entries, running, agent } = live.transcript;
  const isNew = !live.id && !running;
  if (isNew && reasons.length > 0) return <NoModel reasons={reasons} />;

  return (
    <div class="thread">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it. */}
      <section class="scroll" aria-label="Conversation" tabIndex={0} ref={scroller.ref} onScroll={scroller.onScroll}>
        <div class="entries" role="log" aria-busy={running}>
          {isNew && <Welcome onPick={setDraft} />}
          {id && entries.length === 0 && !live.failure && <Loading />}
          {entries.map((entry) => (
            <EntryView key={`${entry.kind} ${entry.id}`} entry={entry} running={running} />
          ))}
          {live.failure ? (
            <Failure problem={live.failure} retry={() => live.open()} />
          ) : (
            (running || live.reconnecting) && (
              <p class="working row muted">
                <Spinner /> {live.reconnecting ? "Connection lost. Reconnecting…" : "Working…"}
              </p>
            )
          )}
        </div>
      </section>
      <div class="composer-dock">
        {reasons.length > 0 ? (
          <Notice tone="warning">{reasons.join(" ")}</Notice>
        ) : (
          <Composer
            draft={draft}
            onDraft={setDraft}
            lastAgent={agent}
            running={running}
            onSend={(message) => live.send(message).then(scroller.resume)}
            onStop={async () => live.id && api.stop(live.id)}
          />
        )}
      </div>
    </div>
  );
}

/** Keeps the newest text in view, unless the reader has scrolled up. */
function useFollowing() {
  const ref = useRef<HTMLElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) ref.current?.scrollTo(0, ref.current.scrollHeight);
  });
  const onScroll = () => {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = ref.current ?? {};
    following.current = scrollHeight - scrollTop - clientHeight < 60;
  };
  const resume = () => {
    following.current = true;
  };
  return { ref, onScroll, resume };
}
