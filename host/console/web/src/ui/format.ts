export const minute = 60_000;
export const hour = 60 * minute;
export const day = 24 * hour;

export const count = (n: number, noun: string) => `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;

/** Shortens "Elsa.Http.Endpoint, Elsa.Http" to "Endpoint". */
export const shortType = (type: string) => type.split(/[,`]/)[0]?.split(".").at(-1) ?? type;

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

export function relativeTime(time: Date): string {
  const span = time.getTime() - Date.now();
  if (Math.abs(span) < minute) return "just now";
  if (Math.abs(span) < hour) return relative.format(Math.trunc(span / minute), "minute");
  if (Math.abs(span) < 2 * day) return relative.format(Math.trunc(span / hour), "hour");
  return relative.format(Math.round(span / day), "day");
}

export const exactTime = (time: Date) => time.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** Writes a value for reading. Characters that hide or reorder text are spelled out, so that code is what it seems. */
export function valueText(value: unknown): string {
  const text = typeof value === "string" && value !== "" ? value : jsonText(value);
  return text.replace(
    /[\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
  );
}

function jsonText(value: unknown): string {
  const line = JSON.stringify(value) ?? "";
  return line.length <= 60 ? line : JSON.stringify(value, null, 2);
}
