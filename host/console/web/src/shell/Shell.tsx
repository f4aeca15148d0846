import { Activity, Blocks, GitPullRequest, Lock, LogOut, MessageSquare, ScrollText, Wrench } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { AuditPage } from "../admin/AuditPage";
import { PluginsPage } from "../admin/PluginsPage";
import { credential, setCredential, signOut } from "../api/credential";
import { Problem } from "../api/http";
import { ChatPage } from "../chat/ChatPage";
import { FailuresPage } from "../failures/FailuresPage";
import { RunPage } from "../failures/RunPage";
import { ProposalPage } from "../review/ProposalPage";
import { QueuePage } from "../review/QueuePage";
import { ToolsPage } from "../tools/ToolsPage";
import { IconButton } from "../ui/controls";
import { Page } from "../ui/Page";
import { Empty, Failure } from "../ui/states";
import { Brand } from "./Brand";
import { Link, navigate, useRoute } from "./router";
import { useSession } from "./session";
import { ThemeButton } from "./ThemeButton";

// Calling any tool takes ai:chat.
const chat = { path: "", label: "Chat", icon: MessageSquare, needs: ["ai:chat"] };
const review = { path: "proposals", label: "Review", icon: GitPullRequest, needs: ["ai:proposals:view"] };
const failures = { path: "failures", label: "Failures", icon: Activity, needs: ["ai:chat", "read:workflow-instances"] };
const tools = { path: "tools", label: "Tools", icon: Wrench, needs: ["ai:chat", "ai:tools:view"] };
const plugins = { path: "plugins", label: "Plugins", icon: Blocks, needs: ["ai:tools:manage"] };
const audit = { path: "audit", label: "Audit log", icon: ScrollText, needs: ["ai:audit:view"] };
const sections = [chat, review, failures, tools, plugins, audit];

/** The host serves the console at these same paths; see console.go. */
function route([first, id]: string[]): [typeof chat, ComponentChildren] {
  switch (first) {
    case "proposals":
      return [review, id ? <ProposalPage key={id} id={id} /> : <QueuePage />];
    case "failures":
      return [failures, <FailuresPage />];
    case "runs":
      return [failures, <RunPage key={id} id={id ?? ""} />];
    case "tools":
      return [tools, <ToolsPage name={id} />];
    case "plugins":
      return [plugins, <PluginsPage />];
    case "audit":
      return [audit, <AuditPage />];
    default:
      return [chat, <ChatPage id={id} />];
  }
}

export function Shell() {
  const { can } = useSession();
  const { segments } = useRoute();
  const [section, page] = route(segments);
  const allowed = sections.filter(({ needs }) => can(...needs));
  // Whoever may not chat starts at the first page that they may see.
  const start = segments[0] === "" ? allowed[0]?.path : undefined;
  useEffect(() => {
    if (start) navigate(start, { replace: true });
  }, [start]);
  const main = useRef<HTMLElement>(null);
  return (
    <div class="shell">
      <header class="sidebar">
        <button type="button" class="button skip" onClick={() => main.current?.focus()}>
          Skip to content
        </button>
        <Brand />
        <nav aria-label="Sections">
          {allowed.map((entry) => (
            <Link key={entry.path} to={entry.path} class="nav-item" aria-current={entry === section && "page"}>
              <entry.icon />
              {entry.label}
            </Link>
          ))}
        </nav>
        <Account />
      </header>
      <main ref={main} tabIndex={-1}>
        {can(...section.needs) ? (
          <Contained key={section.path}>{page}</Contained>
        ) : (
          <Page title={section.label}>
            <Empty icon={Lock} title="You do not have access">
              This page needs the permission <code>{section.needs.find((one) => !can(one))}</code>. Ask an admin to
              grant it.
            </Empty>
          </Page>
        )}
      </main>
    </div>
  );
}

/** Keeps the navigation alive if a page cannot draw what it was sent. */
function Contained({ children }: { children: ComponentChildren }) {
  const [error, retry] = useErrorBoundary();
  return error ? <Failure problem={Problem.of(error)} retry={retry} /> : children;
}

function Account() {
  const { me } = useSession();
  const { segments } = useRoute();
  const tenants = me.tenants ?? [];
  const visit = (tenant: string) => {
    const current = credential();
    if (!current) return;
    setCredential({ token: current.token, visiting: tenant });
    // A conversation, run or filter means nothing in another tenant.
    navigate(route(segments)[0].path);
  };
  return (
    <div class="account">
      {tenants.length > 1 && (
        <select aria-label="Tenant" value={me.tenant} onChange={(event) => visit(event.currentTarget.value)}>
          {tenants.map((tenant) => (
            <option key={tenant}>{tenant}</option>
          ))}
        </select>
      )}
      <div class="row">
        <div class="who">
          <strong class="truncate">{me.actor}</strong>
          <span class="muted truncate">{me.operator ? `${me.tenant} · operator` : me.tenant}</span>
        </div>
        <ThemeButton />
        <IconButton icon={LogOut} label="Sign out" onClick={() => signOut()} />
      </div>
    </div>
  );
}
