import { root } from "../shell/router";
import { credential, signOut } from "./credential";
import { isRecord, parseJSON } from "./json";

/** A failed request. Status 0 means that no answer came. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
  ) {
    super(detail);
  }

  static of(cause: unknown): Problem {
    if (cause instanceof Problem) return cause;
    return new Problem(0, "console", cause instanceof Error ? cause.message : String(cause));
  }

  /** Reports whether the same request may succeed later. */
  get isTransient() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export type Query = Record<string, string | number | undefined>;

interface Options {
  query?: Query;
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export function queryString(query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

/** Sends a request to a path below /ai, and throws a Problem unless it succeeds. */
export async function request(method: string, path: string[], options: Options = {}): Promise<Response> {
  const signedIn = credential();
  const headers = new Headers(options.headers);
  if (options.body !== undefined) headers.set("Content-Type", "application/json");
  if (signedIn) {
    try {
      headers.set("Authorization", `Bearer ${signedIn.token}`);
    } catch {
      signOut("The token has characters that no token has. Copy it again.");
    }
  }
  const url = `${root}ai/${path.map(encodeURIComponent).join("/")}`;
  const response = await fetch(url + queryString({ ...options.query, tenant: signedIn?.visiting }), {
    method,
    headers,
    body: JSON.stringify(options.body),
    signal: options.signal,
  }).catch(() => {
    throw new Problem(0, "unreachable", "Weaver did not answer. Check your connection, and that the host is running.");
  });
  if (response.ok) return response;

  const problem = await problemOf(response);
  if (problem.status === 401 && signedIn && signedIn === credential()) signOut(problem.message);
  throw problem;
}

async function problemOf(response: Response): Promise<Problem> {
  const body: unknown = await response.json().catch(() => undefined);
  if (isRecord(body) && typeof body.detail === "string") {
    return new Problem(response.status, String(body.code), body.detail);
  }
  return new Problem(response.status, "unknown", `The server answered with status ${response.status}.`);
}

export async function call<Reply>(method: string, path: string[], options?: Options): Promise<Reply> {
  const response = await request(method, path, options);
  return parseJSON(await response.text()) as Reply;
}
