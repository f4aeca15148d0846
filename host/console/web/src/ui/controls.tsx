import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";

export function IconButton({ icon: Icon, label, onClick }: { icon: LucideIcon; label: string; onClick(): void }) {
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} onClick={onClick}>
      <Icon />
    </button>
  );
}

export function Switch(props: { label: string; on: boolean; busy: boolean; onChange(on: boolean): void }) {
  // A disabled button would lose the keyboard's focus.
  return (
    <button
      type="button"
      role="switch"
      class="switch"
      aria-label={props.label}
      aria-checked={props.on}
      aria-disabled={props.busy}
      onClick={() => props.busy || props.onChange(!props.on)}
    />
  );
}

interface TabsProps {
  label: string;
  options: (readonly [value: string, label: string])[];
  value: string;
  onChange(value: string): void;
}

export function Tabs({ label, options, value, onChange }: TabsProps) {
  return (
    <fieldset class="tabs" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

/** The attributes that tie a control to its field's label and hint. */
export interface Control {
  id: string;
  "aria-describedby"?: string;
}

interface FieldProps {
  label: ComponentChildren;
  hint?: ComponentChildren;
  children(control: Control): ComponentChildren;
}

export function Field({ label, hint, children }: FieldProps) {
  const id = useId();
  const hintId = hint ? `${id}-hint` : undefined;
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children({ id, "aria-describedby": hintId })}
      {hint && (
        <div id={hintId} class="hint">
          {hint}
        </div>
      )}
    </div>
  );
}

interface FormProps {
  class: string;
  /** Its first field takes the focus. */
  focused?: boolean;
  /** Gets the text of each named control. */
  onSubmit(values: Record<string, string>): void;
  children: ComponentChildren;
}

export function Form(props: FormProps) {
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => {
    if (props.focused) form.current?.querySelector("input")?.focus();
  }, []);
  return (
    <form
      ref={form}
      class={props.class}
      onSubmit={(event) => {
        event.preventDefault();
        const entries = [...new FormData(event.currentTarget)];
        props.onSubmit(Object.fromEntries(entries.map(([name, value]) => [name, String(value)])));
      }}
    >
      {props.children}
    </form>
  );
}

/** A modal dialog that is open while it is drawn. The browser keeps the focus in it, and Escape closes it. */
export function Dialog({ title, onClose, children }: { title: string; onClose(): void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onCancel={onClose}>
      <h2>{title}</h2>
      {children}
    </dialog>
  );
}

interface ConfirmProps {
  title: string;
  /** The label of the button that goes ahead. */
  verb: string;
  destructive?: boolean;
  onConfirm(values: Record<string, string>): void;
  onClose(): void;
  children: ComponentChildren;
}

export function Confirm({ title, verb, destructive, onConfirm, onClose, children }: ConfirmProps) {
  const confirm = (values: Record<string, string>) => {
    onClose();
    onConfirm(values);
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <Form class="stack" onSubmit={confirm}>
        {children}
        <div class="row end">
          <button type="button" class="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" class={destructive ? "button destructive" : "button primary"}>
            {verb}
          </button>
        </div>
      </Form>
    </Dialog>
  );
}
