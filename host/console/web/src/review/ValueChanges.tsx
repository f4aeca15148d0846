import { isRecord } from "../api/json";
import type { ValueChange } from "../api/types";
import { valueText } from "../ui/format";

/** Before and after for each named value, with the part that differs marked. */
export function ValueChanges({ changes, kind }: { changes?: ValueChange[]; kind?: string }) {
  return changes?.map(({ name, before, after }) => {
    const [old, now] = describeBoth(before, after);
    return (
      <div key={name} class="value-change">
        <div>
          <strong>{name}</strong> <span class="muted">{kind}</span>
        </div>
        {old && <Side label="Before" value={old} other={now} />}
        {now && <Side label="After" value={now} other={old} />}
      </div>
    );
  });
}

interface Described {
  text: string;
  syntax?: string;
}

function describe(value: unknown): Described | undefined {
  if (value === undefined) return undefined;
  const isExpression = isRecord(value) && Object.keys(value).length === 2 && "expression" in value;
  if (isExpression && typeof value.syntax === "string")
    return { text: valueText(value.expression), syntax: value.syntax };
  return { text: valueText(value) };
}

function describeBoth(before: unknown, after: unknown): (Described | undefined)[] {
  const [old, now] = [describe(before), describe(after)];
  // The number 1 and the text "1" differ, and must look it.
  const lookAlike = old?.text === now?.text && old?.syntax === now?.syntax;
  return lookAlike ? [before, after].map((value) => ({ text: valueText(JSON.stringify(value)) })) : [old, now];
}

function Side({ label, value, other }: { label: "Before" | "After"; value: Described; other?: Described }) {
  const [start, differing, end] = other ? split(value.text, other.text) : [value.text];
  return (
    <div class={`side ${label === "Before" ? "danger" : "success"}`}>
      <span class="side-label">{label}</span>
      <code>
        {start}
        {differing && <mark>{differing}</mark>}
        {end}
      </code>
      {value.syntax && <span class="side-syntax">{value.syntax}</span>}
    </div>
  );
}

/** Splits a text into the words that it shares with another at its start, the middle, and those shared at its end. */
function split(text: string, other: string): string[] {
  const wordsOf = (whole: string) => whole.match(/[\p{L}\p{N}]+|./gsu) ?? [];
  const [words, others] = [wordsOf(text), wordsOf(other)];
  const most = Math.min(words.length, others.length);
  let start = 0;
  while (start < most && words[start] === others[start]) start++;
  let end = 0;
  while (start + end < most && words.at(-end - 1) === others.at(-end - 1)) end++;
  const stop = words.length - end;
  return [words.slice(0, start), words.slice(start, stop), words.slice(stop)].map((part) => part.join(""));
}
