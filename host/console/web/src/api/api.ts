// The routes and built-in tools that the console calls.
import { call, type Query, request } from "./http";
import type * as T from "./types";

const invoke = <Item>(tool: string, args: unknown, agent?: string) =>
  call<T.Result<Item>>("POST", ["tools", tool, "invoke"], { body: { arguments: args, agent } });

export interface IncidentQuery {
  from: string;
  definitionId?: string;
  fingerprint?: string;
  query?: string;
  cursor?: string;
}

export const api = {
  signInMethods: () => call<{ elsa: boolean }>("GET", ["signin"]),
  signIn: (body: { username: string; password: string; tenant?: string }) =>
    call<{ accessToken: string }>("POST", ["signin"], { body }),
  me: () => call<T.Identity>("GET", ["me"]),
  capabilities: () => call<T.Capabilities>("GET", ["capabilities"]),

  conversations: (cursor?: string) => call<T.Page<T.Conversation>>("GET", ["conversations"], { query: { cursor } }),
  say: (conversationId: string | undefined, message: T.ChatRequest, signal: AbortSignal) =>
    request("POST", ["chat"], { body: { conversationId, ...message }, signal }),
  events: (id: string, after: number, signal: AbortSignal) =>
    request("GET", ["conversations", id, "events"], { headers: { "Last-Event-ID": String(after) }, signal }),
  stop: (id: string) => request("POST", ["conversations", id, "cancel"]),
  deleteConversation: (id: string) => request("DELETE", ["conversations", id]),

  proposals: (query: Query) => call<T.Page<T.ProposalSummary>>("GET", ["proposals"], { query }),
  proposal: (id: string) => call<T.Proposal>("GET", ["proposals", id]),
  decide: (id: string, action: "approve" | "reject" | "apply" | "revert", body?: { reason: string }) =>
    call<T.Proposal>("POST", ["proposals", id, action], { body }),

  tools: (agent?: string) => call<T.Tool[]>("GET", ["tools"], { query: { agent } }),
  invoke,
  workflows: (query: string) => invoke<T.WorkflowSummary>("workflows.search", { query }),
  activities: (query: string) => invoke<T.ActivitySummary>("activities.search", { query }),
  runs: (query: string, from?: string) => invoke<T.RunSummary>("instances.search", { query, from }),
  trends: (query: IncidentQuery) => invoke<T.Trend>("incidents.trends", query),
  incidents: (query: IncidentQuery) => invoke<T.Incident>("incidents.search", query),
  diagnose: (instanceId: string) => invoke<T.Diagnosis>("instances.diagnose", { instanceId }),
  graph: (definitionId: string, version: number, cursor?: string) =>
    invoke<T.Graph>("workflows.getDefinitionGraph", { definitionId, version, cursor }),

  plugins: (cursor?: string) => call<T.Page<T.Plugin>>("GET", ["admin", "plugins"], { query: { cursor } }),
  setPlugin: (name: string, body: { enabled?: boolean; settings?: unknown }) =>
    request("PUT", ["admin", "plugins", name], { body }),
  setTool: (name: string, enabled: boolean) => request("PUT", ["admin", "tools", name], { body: { enabled } }),
  audit: (query: Query) => call<T.Page<T.AuditRecord>>("GET", ["audit"], { query }),
};

/** Follows a list's cursor to its end. */
export async function everyItem<Item>(fetchPage: (cursor?: string) => Promise<T.Page<Item>>): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await fetchPage(cursor);
    items.push(...page.items);
    cursor = page.cursor;
  } while (cursor);
  return items;
}
