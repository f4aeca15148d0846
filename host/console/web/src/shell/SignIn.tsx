import { useState } from "preact/hooks";
import { api } from "../api/api";
import { lastRefusal, setCredential } from "../api/credential";
import { Field, Form, Tabs } from "../ui/controls";
import { useAction, useLoad, useTitle } from "../ui/hooks";
import { Loading, Notice } from "../ui/states";
import { Brand } from "./Brand";

export function SignIn() {
  useTitle("Sign in");
  const methods = useLoad(api.signInMethods, []);
  const [chosen, choose] = useState("elsa");
  const hasElsa = methods.data?.elsa;
  const refusal = lastRefusal();
  const form = hasElsa && chosen === "elsa" ? <ElsaForm /> : <TokenForm />;
  return (
    <main class="centred">
      <div class="sign-in card stack">
        <Brand />
        <div>
          <h1>Sign in</h1>
          <p class="muted">Your copilot for Elsa Workflows.</p>
        </div>
        {refusal && <Notice tone="danger">{refusal}</Notice>}
        {hasElsa && (
          <Tabs
            label="Sign-in method"
            value={chosen}
            onChange={choose}
            options={[
              ["elsa", "Elsa account"],
              ["token", "Access token"],
            ]}
          />
        )}
        {methods.loading ? <Loading /> : form}
      </div>
    </main>
  );
}

function TokenForm() {
  return (
    <Form class="stack" focused onSubmit={({ token = "" }) => setCredential({ token: token.trim() })}>
      <Field label="Access token" hint="From the link that the host prints, or from auth.tokens in its configuration.">
        {(control) => <input {...control} name="token" type="password" autocomplete="off" required />}
      </Field>
      <button type="submit" class="button primary">
        Sign in
      </button>
    </Form>
  );
}

function ElsaForm() {
  const action = useAction();
  const submit = ({ username = "", password = "", tenant }: Record<string, string>) =>
    action.run(async () => {
      const { accessToken } = await api.signIn({ username, password, tenant: tenant?.trim() || undefined });
      setCredential({ token: accessToken });
    });
  return (
    <Form class="stack" focused onSubmit={submit}>
      <Field label="User name">{(c) => <input {...c} name="username" autocomplete="username" required />}</Field>
      <Field label="Password">
        {(c) => <input {...c} name="password" type="password" autocomplete="current-password" required />}
      </Field>
      <Field label="Tenant" hint="Needed only where Weaver serves several.">
        {(c) => <input {...c} name="tenant" />}
      </Field>
      {action.error && <Notice tone="danger">{action.error.message}</Notice>}
      <button type="submit" class="button primary" disabled={action.busy}>
        Sign in
      </button>
    </Form>
  );
}
