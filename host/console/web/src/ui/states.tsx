// What a page shows in place of, or beside, its data.
import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { Problem } from "../api/http";
import type { Load, Pages } from "./hooks";

export type Tone = "neutral" | "info" | "success" | "warning" | "danger";

export const toneIcons: Record<Tone, LucideIcon> = {
  neutral: Info,
  info: Info,
  success: CircleCheck,
  warning: TriangleAlert,
  danger: CircleAlert,
};

export const Spinner = () => <LoaderCircle class="spin" />;

export function Loading() {
  return (
    <div class="state loading" role="status">
      <Spinner />
      Loading…
    </div>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  children?: ComponentChildren;
  actions?: ComponentChildren;
}

export function Empty({ icon: Icon, title, children, actions }: EmptyProps) {
  return (
    <div class="state">
      <span class="state-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      <p class="muted">{children}</p>
      {actions && <div class="row">{actions}</div>}
    </div>
  );
}

const failureTitles: Record<number, string> = { 403: "This is not allowed", 404: "Not found" };

export function Failure(props: { problem: Problem; retry(): void; children?: ComponentChildren }) {
  const actions = (
    <>
      <button type="button" class="button" onClick={props.retry}>
        Try again
      </button>
      {props.children}
    </>
  );
  return (
    <div role="alert">
      <Empty icon={CircleAlert} title={failureTitles[props.problem.status] ?? "This did not load"} actions={actions}>
        {props.problem.message}
      </Empty>
    </div>
  );
}

/** Shows a load's data, its failure, or that it is under way. */
export function Loaded<Data>({ from, children }: { from: Load<Data>; children(data: Data): ComponentChildren }) {
  if (from.error) return <Failure problem={from.error} retry={from.reload} />;
  return from.data === undefined ? <Loading /> : children(from.data);
}

export function More({ of: { more } }: { of: Pick<Pages<unknown>, "more"> }) {
  if (!more.available) return null;
  return (
    <div class="more">
      {more.error && <Notice tone="danger">{more.error.message}</Notice>}
      <button type="button" class="button" disabled={more.busy} onClick={more.load}>
        Show more
      </button>
    </div>
  );
}

export function Notice({ tone, title, children }: { tone: Tone; title?: string; children?: ComponentChildren }) {
  const Icon = toneIcons[tone];
  return (
    <div class={`notice ${tone}`} role={tone === "danger" ? "alert" : "status"}>
      <Icon />
      <div>
        {title && <strong>{title}</strong>}
        {children}
      </div>
    </div>
  );
}

export function Warnings({ of }: { of?: string[] }) {
  return of?.map((warning) => (
    <Notice key={warning} tone="warning">
      {warning}
    </Notice>
  ));
}
