// The kinds of attachment, and how to search for one of each.
import { api } from "../api/api";
import { queryString } from "../api/http";
import type { Attachment } from "../api/types";
import { day } from "../ui/format";

export interface Candidate {
  referenceId: string;
  title: string;
  detail?: string;
}

interface Kind {
  label: string;
  placeholder: string;
  /** anyTime says that the person may search runs without a time range. */
  search(query: string, anyTime: boolean): Promise<Candidate[]>;
}

async function searchWorkflows(query: string): Promise<Candidate[]> {
  const { items } = await api.workflows(query);
  return items.map(({ definitionId, name }) => ({ referenceId: definitionId, title: name, detail: definitionId }));
}

async function searchRuns(query: string, anyTime: boolean): Promise<Candidate[]> {
  const { items } = await api.runs(query, anyTime ? undefined : new Date(Date.now() - 7 * day).toISOString());
  return items.map((run) => ({ referenceId: run.id, title: run.id, detail: `${run.definitionId} · ${run.subStatus}` }));
}

async function searchActivities(query: string): Promise<Candidate[]> {
  const { items } = await api.activities(query);
  return items.map(({ type, displayName }) => ({
    referenceId: `activities:${type}`,
    title: displayName,
    detail: type,
  }));
}

const ranges = { "1h": "Last hour", "24h": "Last 24 hours", "3d": "Last 3 days", "7d": "Last 7 days" };

const asTyped = async (query: string): Promise<Candidate[]> => (query ? [{ referenceId: query, title: query }] : []);

const searchRanges = async (query: string): Promise<Candidate[]> =>
  query ? asTyped(query) : Object.entries(ranges).map(([referenceId, title]) => ({ referenceId, title }));

const builtIn = new Map<string, Kind>([
  ["WorkflowDefinition", { label: "Workflow", placeholder: "Search workflows", search: searchWorkflows }],
  ["WorkflowInstance", { label: "Run", placeholder: "Search by id or correlation id", search: searchRuns }],
  ["ActivitySelection", { label: "Activity", placeholder: "Search activities", search: searchActivities }],
  ["DiagnosticsScope", { label: "All runs of", placeholder: "Search workflows", search: searchWorkflows }],
  ["TimeRange", { label: "Time range", placeholder: "Or type one, such as 30m or 2w", search: searchRanges }],
]);

/** A plugin's own kind takes whatever reference is typed. */
export const kindOf = (kind: string): Kind =>
  builtIn.get(kind) ?? { label: kind, placeholder: "Type its reference", search: asTyped };

export const kindLabel = (kind: string) => kindOf(kind).label;

const needs: Record<string, string[]> = {
  WorkflowDefinition: ["read:workflow-definitions"],
  WorkflowInstance: ["read:workflow-instances"],
  DiagnosticsScope: ["read:workflow-instances"],
  TimeRange: ["read:workflow-instances"],
};

/** Leaves out the kinds whose data the person may not read. */
export const readable = (kinds: string[], can: (...permissions: string[]) => boolean) =>
  kinds.filter((kind) => can(...(needs[kind] ?? [])));

export const inPickerOrder = (kinds: string[]) => [
  ...new Set([...[...builtIn.keys()].filter((kind) => kinds.includes(kind)), ...kinds]),
];

/** Returns the path of a new chat with something attached. */
export const chatAbout = ({ kind, referenceId }: Attachment) => queryString({ attach: kind, id: referenceId });

export function attachmentsInLink(): Attachment[] {
  const query = new URLSearchParams(location.search);
  const [kind, referenceId] = [query.get("attach"), query.get("id")];
  return kind && referenceId ? [{ kind, referenceId }] : [];
}
