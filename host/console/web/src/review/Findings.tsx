import type { Diagnostic, Proposal } from "../api/types";
import { ActivityLink, type Selection } from "../graph/GraphView";
import { Section } from "../ui/Page";
import { type Tone, toneIcons } from "../ui/states";

const tones: Record<Diagnostic["severity"], Tone> = { Error: "danger", Warning: "warning", Information: "info" };

type OnSelect = (selection: Selection) => void;

/** A proposal's diagnostics and risks, each pointing at its activity. */
export function Findings({ proposal, onSelect }: { proposal: Proposal; onSelect: OnSelect }) {
  const { validationDiagnostics: diagnostics, risks } = proposal;
  return (
    <>
      <Section title="Checks">
        <ul class="findings">
          {diagnostics.length === 0 && (
            <Finding tone="success" message="Validation found nothing." onSelect={onSelect} />
          )}
          {diagnostics.map((diagnostic) => (
            <Finding {...diagnostic} tone={tones[diagnostic.severity]} onSelect={onSelect} />
          ))}
        </ul>
      </Section>
      {risks.length > 0 && (
        <Section title="Risks">
          <ul class="findings">
            {risks.map((risk) => (
              <Finding {...risk} tone="warning" onSelect={onSelect} />
            ))}
          </ul>
        </Section>
      )}
    </>
  );
}

function Finding(props: Partial<Diagnostic> & { tone: Tone; onSelect: OnSelect }) {
  const Icon = toneIcons[props.tone];
  return (
    <li class={props.tone}>
      <Icon />
      <div>
        {props.severity && <strong>{props.severity}: </strong>}
        {props.message} {props.activityId && <ActivityLink id={props.activityId} onSelect={props.onSelect} />}
        {props.suggestion && <p class="muted">{props.suggestion}</p>}
      </div>
    </li>
  );
}
