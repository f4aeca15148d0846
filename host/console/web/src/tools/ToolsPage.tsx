import { Play, Wrench } from "lucide-preact";
import { Fragment } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { api } from "../api/api";
import type { Result, Tool } from "../api/types";
import { AgentSelect } from "../shell/AgentSelect";
import { Link, pathTo } from "../shell/router";
import { Form } from "../ui/controls";
import { useAction, useLoad } from "../ui/hooks";
import { Page } from "../ui/Page";
import { Empty, Loaded, Notice, Spinner } from "../ui/states";
import { ResultView } from "./ResultView";
import { SchemaFields } from "./SchemaFields";
import { fieldsOf, valuesOf } from "./schema";
import { ToolBadges } from "./ToolBadges";

export function ToolsPage({ name }: { name?: string }) {
  const [agent, setAgent] = useState("");
  const tools = useLoad(() => api.tools(agent), [agent]);
  return (
    <Page title="Tools" actions={<AgentSelect value={agent} onChange={setAgent} />} panes>
      <Loaded from={tools}>
        {(all) => {
          const tool = name ? all.find((one) => one.name === name) : all[0];
          return (
            <>
              {all.length > 0 && <ToolList tools={all} current={tool} />}
              <div class="scroll">
                {tool ? (
                  <Runner key={tool.name} tool={tool} agent={agent || undefined} />
                ) : (
                  <Empty icon={Wrench} title={name ? "You cannot run this tool" : "No tools for you"}>
                    A tool is listed once its plugin is enabled and you hold the permissions it needs.
                  </Empty>
                )}
              </div>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function ToolList({ tools, current }: { tools: Tool[]; current?: Tool }) {
  const [filter, setFilter] = useState("");
  const matches = tools.filter((tool) =>
    `${tool.name} ${tool.displayName}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  return (
    <nav class="picklist" aria-label="Tools">
      <input
        type="search"
        aria-label="Filter tools"
        placeholder="Filter tools"
        value={filter}
        onInput={(event) => setFilter(event.currentTarget.value)}
      />
      {matches.length === 0 && <p class="state muted">Nothing matches.</p>}
      {[...Map.groupBy(matches, (tool) => tool.provider)].map(([plugin, group]) => (
        <Fragment key={plugin}>
          <h2>{plugin}</h2>
          {group.map((tool) => (
            <Link
              key={tool.name}
              to={pathTo("tools", tool.name)}
              class="pick"
              aria-current={tool === current && "page"}
            >
              <span class="truncate">{tool.displayName || tool.name}</span>
            </Link>
          ))}
        </Fragment>
      ))}
    </nav>
  );
}

function Runner({ tool, agent }: { tool: Tool; agent?: string }) {
  const fields = fieldsOf(tool.schema);
  const [last, setLast] = useState<{ args: object; result: Result }>();
  const action = useAction();
  const run = (readArguments: () => object) =>
    action.run(async () => {
      setLast(undefined);
      const args = readArguments();
      setLast({ args, result: await api.invoke(tool.name, args, agent) });
    });
  const outcome = useRef<HTMLElement>(null);
  useEffect(() => {
    if (last || action.error) outcome.current?.scrollIntoView({ block: "nearest" });
  }, [last, action.error]);

  const cursor = last?.result.cursor;
  return (
    <div class="page-body stack">
      <div class="section">
        <div class="row wrap">
          <h2 class="title">{tool.displayName || tool.name}</h2>
          <code>{tool.name}</code>
          <ToolBadges tool={tool} />
        </div>
        <p class="muted prose">{tool.description}</p>
      </div>
      <Form class="card padded stack" onSubmit={(texts) => run(() => valuesOf(fields, texts))}>
        {/* The Next page button carries the cursor. */}
        <SchemaFields fields={fields.filter(({ name, required }) => name !== "cursor" || required)} />
        <div class="row">
          <button type="submit" class="button primary" disabled={action.busy}>
            {action.busy ? <Spinner /> : <Play />} Run
          </button>
          {tool.permissions.length > 0 && <span class="hint">Uses {tool.permissions.join(", ")}</span>}
        </div>
      </Form>
      <section ref={outcome} class="stack" aria-label="Result" aria-live="polite">
        {action.error && <Notice tone="danger">{action.error.message}</Notice>}
        {last && <ResultView result={last.result} />}
        {cursor && (
          <div class="more">
            <button type="button" class="button" onClick={() => run(() => ({ ...last.args, skip: undefined, cursor }))}>
              Next page
            </button>
          </div>
        )}
      </section>
    </div>
  );
}
