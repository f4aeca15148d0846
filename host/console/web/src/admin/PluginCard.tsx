import { useState } from "preact/hooks";
import { api } from "../api/api";
import type { Plugin } from "../api/types";
import { useSession } from "../shell/session";
import { fieldsOf } from "../tools/schema";
import { ToolBadges } from "../tools/ToolBadges";
import { Confirm, Switch } from "../ui/controls";
import { Badge, Disclosure, Facts, Table } from "../ui/display";
import { count } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Notice, type Tone } from "../ui/states";
import { PluginSettings } from "./PluginSettings";

export const isProvider = (plugin: Plugin) => plugin.kind === "provider";

const stateTones: Record<string, Tone> = {
  running: "success",
  idle: "neutral",
  starting: "info",
  restarting: "warning",
};

export function PluginCard({ plugin, onChanged }: { plugin: Plugin; onChanged(): Promise<void> }) {
  const { me, capabilities } = useSession();
  const [asking, setAsking] = useState(false);
  const action = useAction();
  const change = (request: Promise<unknown>) => action.run(() => request.then(onChanged));
  const setEnabled = (enabled: boolean) => change(api.setPlugin(plugin.name, { enabled }));

  // The source can lack what an enabled plugin needs, which only the capabilities tell.
  const family = capabilities?.grounding.find(({ name }) => name === plugin.name);
  const reasons = new Set([plugin.reason, plugin.disabledReason, ...(family?.disabledReasons ?? [])].filter(Boolean));
  const toolsOff = plugin.tools.filter(({ enabled }) => !enabled).length;
  const settings = fieldsOf(plugin.settingsSchema ?? {});
  return (
    <article class="plugin card" aria-label={plugin.name}>
      <div class="row">
        <div class="two-lines grow">
          <div class="row wrap">
            <h3>{plugin.displayName}</h3>
            <span class="muted">
              {[plugin.name !== plugin.displayName && plugin.name, plugin.version].filter(Boolean).join(" · ")}
            </span>
            <Badge tone={stateTones[plugin.state] ?? "danger"}>{plugin.state}</Badge>
            {plugin.enabled && toolsOff > 0 && <Badge tone="warning">{count(toolsOff, "tool")} off</Badge>}
            {!plugin.builtIn && <Badge>third party</Badge>}
          </div>
          <p class="muted">{plugin.description}</p>
        </div>
        {!isProvider(plugin) && (
          <Switch
            label={`Enable ${plugin.name}`}
            on={plugin.enabled}
            busy={action.busy}
            onChange={(on) => (on ? setAsking(true) : setEnabled(false))}
          />
        )}
      </div>
      {[...reasons].map((reason) => (
        <Notice key={reason} tone={plugin.enabled || reason === plugin.reason ? "warning" : "neutral"}>
          {reason}
        </Notice>
      ))}
      {action.error && <Notice tone="danger">{action.error.message}</Notice>}
      <Disclosure
        summary={isProvider(plugin) ? "Details" : `${count(plugin.tools.length, "tool")}, and what it asks for`}
      >
        <Demands plugin={plugin} />
        {plugin.tools.length > 0 && (
          <ToolTable plugin={plugin} busy={action.busy} onChange={(tool, on) => change(api.setTool(tool, on))} />
        )}
        <Facts
          of={{
            "Sandbox closes": plugin.sandbox.closed.join(", "),
            "Sandbox leaves": plugin.sandbox.open.join(", "),
            Restarts: String(plugin.restarts),
            "Last failure": plugin.lastFailure,
            "Process id": plugin.pid,
            "SHA-256": plugin.sha256,
          }}
        />
      </Disclosure>
      {settings.length > 0 && !isProvider(plugin) && (
        <Disclosure summary="Settings">
          <PluginSettings plugin={plugin} fields={settings} onChanged={onChanged} />
        </Disclosure>
      )}
      {asking && (
        <Confirm
          title={`Enable ${plugin.displayName} for ${me.tenant}?`}
          verb="Approve and enable"
          onConfirm={() => setEnabled(true)}
          onClose={() => setAsking(false)}
        >
          <p class="muted">You approve what it asks for now. If an upgrade asks for more, that part waits for you.</p>
          <Demands plugin={plugin} />
        </Confirm>
      )}
    </article>
  );
}

const permissionsOf = (part: { permissions: string[]; optionalPermissions?: string[] }) => [
  ...part.permissions,
  ...(part.optionalPermissions ?? []),
];

function Demands({ plugin }: { plugin: Plugin }) {
  const { tools, attachmentKinds } = plugin;
  const proposing = tools.filter(({ mutability }) => mutability === "Proposal").map(({ name }) => name);
  return (
    <Facts
      of={{
        Permissions: [...new Set([...tools, ...attachmentKinds].flatMap(permissionsOf))].sort().join(", ") || "None",
        Network: plugin.needsNetwork ? "Asks for network access" : "None",
        Proposes: proposing.length > 0 && `Through ${proposing.join(", ")}`,
        Attachments: attachmentKinds.map(({ kind }) => kind).join(", "),
        Agents: plugin.agents.join(", "),
      }}
    />
  );
}

function ToolTable(props: { plugin: Plugin; busy: boolean; onChange(tool: string, on: boolean): void }) {
  return (
    <Table head={["Tool", "Kind", "Permissions", "Enabled"]}>
      {props.plugin.tools.map((tool) => (
        <tr key={tool.name}>
          <td class="wrapping">
            <code title={tool.description}>{tool.name}</code>
            {props.plugin.enabled && tool.reason && <p class="hint">{tool.reason}</p>}
          </td>
          <td>
            <ToolBadges tool={tool} />
          </td>
          <td class="muted wrapping">{permissionsOf(tool).join(", ")}</td>
          <td>
            <Switch
              label={`Enable ${tool.name}`}
              on={tool.enabled}
              busy={props.busy}
              onChange={(on) => props.onChange(tool.name, on)}
            />
          </td>
        </tr>
      ))}
    </Table>
  );
}
