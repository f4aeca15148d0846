import { Download, ScrollText } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, everyItem } from "../api/api";
import { queryString } from "../api/http";
import type { AuditRecord } from "../api/types";
import { Link, navigate, pathTo, useRoute } from "../shell/router";
import { SchemaFields } from "../tools/SchemaFields";
import { fieldsOf, valuesOf } from "../tools/schema";
import { Form } from "../ui/controls";
import { Badge, Code, Disclosure, Facts } from "../ui/display";
import { count, exactTime } from "../ui/format";
import { useAction, usePages } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Empty, Loaded, More, Notice, Spinner, type Tone } from "../ui/states";
import { downloadCSV } from "./csv";

const types = [
  ...["prompt", "completed", "deleted"].map((event) => `chat.${event}`),
  ...["resolved", "denied"].map((event) => `context.${event}`),
  ...["invoked", "denied"].map((event) => `tool.${event}`),
  ...["created", "approved", "rejected", "applying", "applied", "blocked", "failed", "denied"].map(
    (event) => `proposal.${event}`,
  ),
  "plugin.changed",
];

const filterFields = fieldsOf({
  properties: {
    type: { title: "Type", enum: types },
    actorId: { title: "Actor", type: "string" },
    proposalId: { title: "Proposal id", type: "string" },
    conversationId: { title: "Conversation id", type: "string" },
    from: { title: "From", type: "string", format: "date-time" },
    to: { title: "To", type: "string", format: "date-time" },
  },
});

const columns = [
  "timestamp",
  "type",
  "tenantId",
  "actorId",
  "summary",
  "conversationId",
  "proposalId",
  "toolInvocationId",
  "traceId",
  "id",
] as const;

export function AuditPage() {
  const { query } = useRoute();
  const filter = Object.fromEntries(filterFields.map(({ name }) => [name, query.get(name) ?? undefined]));
  const isFiltered = Object.values(filter).some(Boolean);
  const records = usePages((cursor) => api.audit({ ...filter, cursor }), [filter]);
  const apply = (texts: Record<string, string>) => {
    navigate(`audit${queryString(valuesOf(filterFields, texts) as typeof filter)}`);
    records.reload();
  };

  const exporting = useAction();
  const [exported, setExported] = useState(0);
  const exportAll = async () => {
    setExported(0);
    const all = await everyItem(async (cursor) => {
      const page = await api.audit({ ...filter, cursor, limit: 1000 });
      setExported((n) => n + page.items.length);
      return page;
    });
    const rows = all.map((record) => [...columns.map((column) => record[column]), JSON.stringify(record.data)]);
    downloadCSV("weaver-audit.csv", [[...columns, "data"], ...rows]);
  };
  const exportButton = (
    <button type="button" class="button" disabled={exporting.busy} onClick={() => exporting.run(exportAll)}>
      {exporting.busy ? <Spinner /> : <Download />} {exporting.busy ? count(exported, "record") : "Export CSV"}
    </button>
  );

  return (
    <Page title="Audit log" actions={exportButton}>
      {exporting.error && <Notice tone="danger">The export failed. {exporting.error.message}</Notice>}
      <Form key={JSON.stringify(filter)} class="filters" onSubmit={apply}>
        <SchemaFields fields={filterFields} values={filter} />
        <button type="submit" class="button">
          Filter
        </button>
        {isFiltered && (
          <Link to="audit" class="button">
            Clear
          </Link>
        )}
      </Form>
      <Loaded from={records}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={ScrollText} title={isFiltered ? "No records match" : "No records yet"}>
              Every prompt, tool call, decision and plugin change is recorded here.
            </Empty>
          ) : (
            <div class="card rows">
              {items.map((record) => (
                <RecordRow key={record.id} record={record} />
              ))}
            </div>
          )
        }
      </Loaded>
      <More of={records} />
    </Page>
  );
}

function toneOf(type: string): Tone {
  if (/\.(denied|failed|blocked)$/.test(type)) return "danger";
  return /^(proposal|plugin)\./.test(type) ? "info" : "neutral";
}

function RecordRow({ record }: { record: AuditRecord }) {
  const { proposalId, conversationId } = record;
  const summary = (
    <>
      <time class="muted" dateTime={record.timestamp}>
        {exactTime(new Date(record.timestamp))}
      </time>
      <span class="record-type">
        <Badge tone={toneOf(record.type)}>{record.type}</Badge>
      </span>
      <span class="truncate grow">{record.summary}</span>
      <span class="muted truncate record-actor">{record.actorId}</span>
    </>
  );
  return (
    <Disclosure class="record" summary={summary}>
      <Facts
        of={{
          Summary: record.summary,
          Record: record.id,
          Proposal: proposalId && <Link to={pathTo("proposals", proposalId)}>{proposalId}</Link>,
          Conversation: conversationId && <Link to={`audit${queryString({ conversationId })}`}>{conversationId}</Link>,
          "Tool call": record.toolInvocationId,
          Trace: record.traceId,
        }}
      />
      <Code value={record.data} />
    </Disclosure>
  );
}
