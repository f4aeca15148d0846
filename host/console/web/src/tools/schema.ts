// Maps a JSON schema's properties to form fields, and their texts back to values.
import { parseJSON } from "../api/json";
import type { Schema } from "../api/types";
import { minute } from "../ui/format";

export interface SchemaField {
  name: string;
  label: string;
  description: string;
  required: boolean;
  control: "text" | "secret" | "time" | "integer" | "number" | "choice" | "json";
  choices: unknown[];
  default?: unknown;
}

export function fieldsOf(schema: Schema): SchemaField[] {
  return Object.entries(schema.properties ?? {}).map(([name, given]) => {
    const property = typeof given === "object" ? given : {};
    const types = [property.type].flat().filter((type) => type !== "null");
    const type = types.length === 1 ? types[0] : undefined;
    const choices = property.enum ?? (type === "boolean" ? [true, false] : []);
    return {
      name,
      label: property.title ?? name,
      description: property.description ?? "",
      required: schema.required?.includes(name) ?? false,
      control: choices.length > 0 ? "choice" : controlOf(type, property),
      choices,
      default: property.default,
    };
  });
}

function controlOf(type: string | undefined, property: Schema): SchemaField["control"] {
  if (type === "integer" || type === "number") return type;
  if (type !== "string") return "json";
  if (property.writeOnly) return "secret";
  return property.format === "date-time" ? "time" : "text";
}

export function textOf({ control }: SchemaField, value: unknown): string {
  if (value === undefined) return "";
  if (control === "text" || control === "secret") return String(value);
  if (control !== "time") return JSON.stringify(value, null, control === "json" ? 2 : 0);
  const time = new Date(String(value));
  if (Number.isNaN(time.getTime())) return "";
  return new Date(time.getTime() - time.getTimezoneOffset() * minute).toISOString().slice(0, 19);
}

/** Leaves out the fields that are empty, and throws an error that names a field it cannot read. */
export function valuesOf(fields: SchemaField[], texts: Record<string, string>): Record<string, unknown> {
  const entries = fields.flatMap((field) => {
    const text = texts[field.name];
    return typeof text === "string" && text.trim() !== "" ? [[field.name, read(field, text)]] : [];
  });
  return Object.fromEntries(entries);
}

function read({ name, control }: SchemaField, text: string): unknown {
  if (control === "text" || control === "secret") return text;
  if (control === "time") return new Date(text).toISOString();
  // JSON keeps all digits of a long number, but knows no leading zero.
  if ((control === "integer" || control === "number") && !/^-?[1-9]\d*$/.test(text)) return Number(text);
  try {
    return parseJSON(text);
  } catch (cause) {
    throw new Error(`${name} is not valid JSON: ${cause instanceof Error ? cause.message : cause}`);
  }
}
