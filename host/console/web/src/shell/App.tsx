import { api } from "../api/api";
import { type Credential, credential, credentialChanged, setCredential, signOut } from "../api/credential";
import { Problem } from "../api/http";
import { useEventUpdates, useLoad } from "../ui/hooks";
import { Failure, Loading } from "../ui/states";
import { Shell } from "./Shell";
import { SignIn } from "./SignIn";
import { SessionContext } from "./session";

export function App() {
  useEventUpdates(credentialChanged);
  const current = credential();
  // The key discards all that was shown to another person or for another tenant.
  return current ? <SignedIn key={JSON.stringify(current)} current={current} /> : <SignIn />;
}

function SignedIn({ current }: { current: Credential }) {
  const session = useLoad(loadSession, []);
  if (session.data) {
    return (
      <SessionContext.Provider value={{ ...session.data, refresh: () => loadSession().then(session.set) }}>
        <Shell />
      </SessionContext.Provider>
    );
  }
  const leave = () => (current.visiting ? setCredential({ token: current.token }) : signOut());
  return (
    <main class="centred">
      {session.error ? (
        <Failure problem={session.error} retry={session.reload}>
          <button type="button" class="button" onClick={leave}>
            {current.visiting ? "Back to your tenant" : "Sign out"}
          </button>
        </Failure>
      ) : (
        <Loading />
      )}
    </main>
  );
}

async function loadSession() {
  const [me, capabilities] = await Promise.all([api.me(), api.capabilities().catch(ignoreForbidden)]);
  return { me, capabilities };
}

function ignoreForbidden(cause: unknown): undefined {
  if (Problem.of(cause).status !== 403) throw cause;
}
