// The token lives in the tab's session storage, so it ends with the tab. Open tabs hand it
// to new ones, which lets a review link open without a second sign-in.

export interface Credential {
  token: string;
  /** The tenant that an operator acts on, if that is not their own. */
  visiting?: string;
}

type TabMessage = { type: "ask" } | { type: "offer"; credential: Credential } | { type: "end"; token: string };

const storageKey = "weaver.credential";
const otherTabs = new BroadcastChannel(storageKey);
const tell = (message: TabMessage) => otherTabs.postMessage(message);

let current: Credential | null = JSON.parse(sessionStorage.getItem(storageKey) ?? "null");
let refusal = "";

export const credentialChanged = "weaver:credential";
export const credential = () => current;

/** Says why the host ended the last sign-in, if it did. */
export const lastRefusal = () => refusal;

export function setCredential(next: Credential | null, reason = "") {
  current = next;
  refusal = reason;
  sessionStorage.setItem(storageKey, JSON.stringify(next));
  dispatchEvent(new Event(credentialChanged));
}

export function signOut(reason = "") {
  if (current) tell({ type: "end", token: current.token });
  setCredential(null, reason);
}

/** Takes a token from a sign-in link, now or later, and starts to talk with other tabs. */
export function watchCredential() {
  takeTokenFromLink();
  addEventListener("hashchange", takeTokenFromLink);
  otherTabs.onmessage = ({ data }: MessageEvent<TabMessage>) => {
    if (data.type === "ask" && current) tell({ type: "offer", credential: current });
    if (data.type === "offer" && !current) setCredential(data.credential);
    if (data.type === "end" && data.token === current?.token) setCredential(null);
  };
  if (!current) tell({ type: "ask" });
}

// Browsers send no fragment to a server, so the token reaches no log.
function takeTokenFromLink() {
  // A plus sign in a token is not a space.
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.search);
  setCredential({ token });
}
