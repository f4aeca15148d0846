import { useSession } from "./session";

/** Chooses an agent, or with "" none. */
export function AgentSelect({ value = "", onChange }: { value?: string; onChange(agent: string): void }) {
  const agents = useSession().capabilities?.agents ?? [];
  if (agents.length === 0) return null;
  return (
    <select aria-label="Agent" value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      <option value="">No agent</option>
      {agents.map(({ name, displayName, description }) => (
        <option key={name} value={name} title={description}>
          {displayName}
        </option>
      ))}
    </select>
  );
}
