// The replies of the public API, as far as the console reads them.

export interface Page<Item> {
  items: Item[];
  cursor?: string;
}

export interface Identity {
  actor: string;
  tenant: string;
  permissions: string[];
  operator: boolean;
  tenants?: string[];
}

export interface Capabilities {
  disabledReasons: string[];
  supportedAttachmentKinds: string[];
  agents: { name: string; displayName: string; description: string }[];
  grounding: Family[];
}

export interface Family {
  name: string;
  displayName: string;
  enabled: boolean;
  disabledReasons: string[];
}

export interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  format?: string;
  enum?: unknown[];
  default?: unknown;
  writeOnly?: boolean;
  properties?: Record<string, Schema | boolean>;
  required?: string[];
}

export interface Tool {
  name: string;
  displayName: string;
  description: string;
  schema: Schema;
  mutability: "ReadOnly" | "Proposal" | "Administrative";
  dangerLevel: "Low" | "Medium" | "High" | "Critical";
  permissions: string[];
  provider: string;
}

export interface Result<Item = unknown> extends Page<Item> {
  summary: string;
  total: number;
  totalIsLowerBound?: boolean;
  evidence: { kind: string; referenceId: string }[];
  warnings: string[];
}

export interface Attachment {
  kind: string;
  referenceId?: string;
  activityId?: string;
}

export interface Conversation {
  id: string;
  title: string;
  updatedAt: string;
}

export interface ChatRequest {
  message: string;
  agent?: string;
  attachments: Attachment[];
}

export interface ToolCall {
  toolName: string;
  toolCallId: string;
  status: string;
  summary: string;
  output?: Partial<Result>;
}

export interface ProposalNotice {
  proposalId: string;
  status: ProposalStatus;
  summary: string;
  reviewUrl?: string;
}

export type ChatEvent = { conversationId: string; sequence: number } & (
  | { type: "conversation.started"; data: { prompt: string; agent?: string; attachments?: Attachment[] } }
  | { type: "assistant.delta"; data: { messageId: string; content?: string } }
  | { type: "tool.started" | "tool.progress" | "tool.result"; data: ToolCall }
  | { type: "proposal.created" | "proposal.updated"; data: ProposalNotice }
  | { type: "conversation.error"; data: { code: string; message: string } }
  | { type: "assistant.completed" | "conversation.completed" }
);

export interface Activity {
  id: string;
  type: string;
  parentId?: string;
  port?: string;
  name?: string;
  displayText?: string;
  missingType?: string;
  canStartWorkflow?: boolean;
}

export interface Connection {
  from: string;
  to: string;
  port: string;
}

export interface Graph {
  activities: Activity[];
  connections: Connection[];
}

export interface ValueChange {
  name: string;
  before?: unknown;
  after?: unknown;
}

export interface ActivityChange {
  id: string;
  type: string;
  change: "added" | "changed" | "removed";
  inputs?: ValueChange[];
  outputs?: ValueChange[];
  properties?: ValueChange[];
}

export interface Diff {
  addedActivityIds: string[];
  changedActivityIds: string[];
  removedActivityIds: string[];
  activities: ActivityChange[];
  addedConnections: Connection[];
  removedConnections: Connection[];
  variables?: ValueChange[];
  inputs?: ValueChange[];
  outputs?: ValueChange[];
  options?: ValueChange[];
  properties?: ValueChange[];
}

export interface Diagnostic {
  code: string;
  severity: "Error" | "Warning" | "Information";
  message: string;
  activityId?: string;
  suggestion?: string;
}

export type ProposalStatus = "Validated" | "Blocked" | "Approved" | "Applied" | "Rejected" | "Expired";

export interface ProposalSummary {
  id: string;
  kind: "WorkflowCreate" | "WorkflowUpdate";
  status: ProposalStatus;
  conversationId?: string;
  baselineWorkflowDefinitionId?: string;
  workflowName: string;
  rationale: string;
  validationDiagnostics: Diagnostic[];
  risks: { message: string; activityId?: string }[];
  graphDiff: Diff;
  consumers?: string[];
  reverts?: string;
  rejectionReason?: string;
  workflow?: { definitionId: string; version: number };
  dropped?: string[];
  createdBy: string;
  createdAt: string;
  expiresAt: string;
  reviewedBy?: string;
  reviewedAt?: string;
  appliedBy?: string;
  appliedAt?: string;
}

export interface Proposal extends ProposalSummary {
  workflowPayload: unknown;
  graphPreview: Graph;
  baselineGraph?: Graph;
  stale?: { reason: string; graphDiff?: Diff };
}

export interface WorkflowSummary {
  definitionId: string;
  name: string;
  version: number;
}

export interface ActivitySummary {
  type: string;
  displayName: string;
}

export interface RunSummary {
  id: string;
  definitionId: string;
  subStatus: string;
}

export interface Incident {
  id: string;
  workflowInstanceId: string;
  definitionId: string;
  version: number;
  activityId: string;
  message: string;
  exceptionMessage: string;
  timestamp?: string;
}

export interface Trend {
  fingerprint: string;
  exceptionType: string;
  message: string;
  count: number;
  instances: number;
  runs: number;
  lastSeen: string;
  workflows: { definitionId: string; activityIds: string[]; beganWithVersion?: number }[];
  workflowCount: number;
  histogram: { start: string; count: number }[];
}

/** The activity that a fault or a wait is about. */
export interface Subject {
  activityId: string;
  activityType?: string;
  label?: string;
  subWorkflow?: string;
  inputs?: { name: string; syntax?: string; expression?: unknown; value?: unknown }[];
}

export interface Fault extends Subject {
  engineFault?: boolean;
  exceptionType?: string;
  exceptionMessage?: string;
  thrownAt?: string;
  message?: string;
  recurrence?: { instances: number; runs: number; sinceVersion: number; beganWithVersion: boolean };
}

export interface Wait extends Subject {
  since?: string;
  for?: unknown;
  noBookmark?: boolean;
  child?: { instanceId: string; subStatus?: string };
}

export interface Diagnosis {
  instanceId: string;
  definitionId: string;
  workflowName?: string;
  version: number;
  subStatus: string;
  correlationId?: string;
  parentWorkflowInstanceId?: string;
  updatedAt?: string;
  fault?: Fault;
  otherFaults?: { activityId: string; message: string }[];
  waiting?: Wait[];
  variables?: unknown;
  path?: { activityId: string; outcome?: string; times?: number }[];
  pathOmitted?: number;
}

export interface AuditRecord {
  id: string;
  tenantId: string;
  actorId: string;
  conversationId: string;
  proposalId: string;
  toolInvocationId: string;
  type: string;
  timestamp: string;
  traceId: string;
  summary: string;
  data: unknown;
}

export interface PluginTool extends Omit<Tool, "provider"> {
  optionalPermissions?: string[];
  enabled: boolean;
  reason?: string;
}

export interface Plugin {
  name: string;
  displayName: string;
  description: string;
  kind: string;
  version: string;
  builtIn: boolean;
  state: string;
  reason: string;
  enabled: boolean;
  disabledReason?: string;
  restarts: number;
  lastFailure?: string;
  tools: PluginTool[];
  attachmentKinds: { kind: string; permissions: string[]; optionalPermissions?: string[] }[];
  agents: string[];
  needsNetwork: boolean;
  sandbox: { closed: string[]; open: string[] };
  settingsSchema?: Schema;
  settings?: Record<string, unknown>;
  secretsSet?: string[];
  pid?: number;
  sha256?: string;
}
