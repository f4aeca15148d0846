import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Capabilities, Identity } from "../api/types";

export interface Session {
  me: Identity;
  /** Absent where the caller may not see them. */
  capabilities?: Capabilities;
  /** Reads both again, after something that changes them. */
  refresh(): Promise<void>;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession() {
  const session = useContext(SessionContext);
  if (!session) throw new Error("Nobody is signed in.");
  const held = session.me.permissions;
  /** Decides only what to offer. The host decides what is allowed. */
  const can = (...permissions: string[]) => held.includes("*") || permissions.every((p) => held.includes(p));
  return { ...session, can };
}
