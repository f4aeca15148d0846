// What the first page says before there is a conversation.
import { Activity, GitPullRequest, Wrench } from "lucide-preact";
import { Link } from "../shell/router";
import { useSession } from "../shell/session";
import { Code } from "../ui/display";
import { useAction } from "../ui/hooks";
import { Notice, Spinner } from "../ui/states";

const starters = [
  { family: "workflows", text: "Which workflows are published, and what starts each of them?" },
  { family: "runtime", text: "Why did the most recent failed run fail?" },
  { family: "activities", text: "Which activities can call an HTTP API?" },
  { family: "proposals", text: "Create a workflow that sends an email when a webhook is called." },
];

export function Welcome({ onPick }: { onPick(text: string): void }) {
  const families = useSession().capabilities?.grounding ?? [];
  const offered = starters.filter(({ family }) => families.some(({ name, enabled }) => enabled && name === family));
  return (
    <div class="welcome">
      <h2>Ask about your workflows</h2>
      <p class="muted">Weaver answers from your server’s own data, and changes nothing without your approval.</p>
      <div class="tiles">
        {offered.map(({ text }) => (
          <button key={text} type="button" class="tile card" onClick={() => onPick(text)}>
            {text}
          </button>
        ))}
      </div>
    </div>
  );
}

const modelExample = `model:
  provider: byok
  name: your-model
  settings:
    api: openai-compatible
    baseUrl: http://127.0.0.1:11434/v1`;

const destinations = [
  {
    to: "failures",
    needs: "read:workflow-instances",
    icon: Activity,
    title: "Diagnose failures",
    text: "See what keeps failing, and the activity at fault.",
  },
  {
    to: "tools",
    needs: "ai:tools:view",
    icon: Wrench,
    title: "Run tools",
    text: "Search, compare and propose, as a model would.",
  },
  {
    to: "proposals",
    needs: "ai:proposals:view",
    icon: GitPullRequest,
    title: "Review proposals",
    text: "Approve and apply suggested changes.",
  },
];

export function NoModel({ reasons }: { reasons: string[] }) {
  const { can, refresh } = useSession();
  const check = useAction();
  return (
    <div class="scroll">
      <div class="welcome no-model">
        <h2>Connect a model to chat</h2>
        <p class="muted">Everything else in Weaver works without one.</p>
        <div class="tiles">
          {destinations
            .filter(({ needs }) => can(needs))
            .map(({ to, icon: Icon, title, text }) => (
              <Link key={to} to={to} class="tile card">
                <Icon />
                <strong>{title}</strong>
                <span class="muted">{text}</span>
              </Link>
            ))}
        </div>
        <div class="card padded stack">
          <Notice tone="info">{reasons.join(" ")}</Notice>
          <ol class="steps">
            <li>
              If you have no configuration file yet, make one with <code>weaver init DIR</code>.
            </li>
            <li>
              Name a hosted or local model in it, such as: <Code value={modelExample} />
            </li>
            <li>
              Start the host with <code>weaver serve --config FILE</code>, or send it <code>SIGHUP</code>.
            </li>
          </ol>
          <div class="row">
            <button type="button" class="button" onClick={() => check.run(refresh)}>
              Check again
            </button>
            <output class="muted">{check.busy ? <Spinner /> : check.error?.message}</output>
          </div>
        </div>
      </div>
    </div>
  );
}
