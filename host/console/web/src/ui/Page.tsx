import type { ComponentChildren } from "preact";
import { Link } from "../shell/router";
import { useTitle } from "./hooks";

interface PageProps {
  title: string;
  parent?: { to: string; label: string };
  badges?: ComponentChildren;
  actions?: ComponentChildren;
  /** The content fills the window and scrolls its own panes. */
  panes?: boolean;
  children: ComponentChildren;
}

export function Page({ title, parent, badges, actions, panes, children }: PageProps) {
  useTitle(title);
  return (
    <div class="page">
      <div class="page-head">
        <div class="page-title">
          {parent && (
            <Link to={parent.to} class="crumb">
              {parent.label}
            </Link>
          )}
          <h1 class="truncate">{title}</h1>
          {badges}
        </div>
        <div class="row wrap">{actions}</div>
      </div>
      {panes ? (
        <div class="panes">{children}</div>
      ) : (
        <div class="scroll">
          <div class="page-body stack">{children}</div>
        </div>
      )}
    </div>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="section">
      <h2>{title}</h2>
      {children}
    </section>
  );
}
