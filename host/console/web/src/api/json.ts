interface ExactJSON {
  parse(text: string, revive: (key: string, value: unknown, context: { source: string }) => unknown): unknown;
  rawJSON?(text: string): unknown;
}

/** Parses JSON. Where the browser can, numbers too big for a double keep their digits when written again. */
export function parseJSON(text: string): unknown {
  const exact = JSON as unknown as ExactJSON;
  if (!exact.rawJSON || !/\d{16}/.test(text)) return JSON.parse(text);
  return exact.parse(text, (_key, value, { source }) =>
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER ? exact.rawJSON?.(source) : value,
  );
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
