import { type Control, Field } from "../ui/controls";
import { Disclosure } from "../ui/display";
import { valueText } from "../ui/format";
import { type SchemaField, textOf } from "./schema";

interface SchemaFieldsProps {
  fields: SchemaField[];
  values?: Record<string, unknown>;
  /** The secrets that have a value, which is never shown. */
  secretsSet?: string[];
}

export function SchemaFields({ fields, values, secretsSet }: SchemaFieldsProps) {
  return (
    <div class="fields">
      {fields.map((field) => {
        const kept = secretsSet?.includes(field.name) ?? false;
        const label = (
          <>
            {field.label} {field.required && <span class="hint">required</span>}
          </>
        );
        return (
          <Field key={field.name} label={label} hint={field.description && <Hint text={field.description} />}>
            {(control) => (
              <Input field={field} control={control} text={textOf(field, values?.[field.name])} kept={kept} />
            )}
          </Field>
        );
      })}
    </div>
  );
}

/** Some descriptions are whole manuals. */
function Hint({ text }: { text: string }) {
  const [first, ...rest] = text.split("\n");
  return (
    <>
      {first}
      {rest.length > 0 && (
        <Disclosure summary="More">
          <p class="verbatim">{rest.join("\n").trim()}</p>
        </Disclosure>
      )}
    </>
  );
}

const inputTypes = { text: "text", secret: "password", time: "datetime-local", integer: "number", number: "number" };

function Input({ field, control, text, kept }: { field: SchemaField; control: Control; text: string; kept: boolean }) {
  const common = { ...control, name: field.name, required: field.required && !kept };
  const placeholder = kept ? "Set. Leave empty to keep it." : valueText(field.default);
  switch (field.control) {
    case "choice":
      return (
        <select {...common}>
          <option value="">{placeholder || "Not set"}</option>
          {field.choices.map((choice) => (
            <option value={textOf(field, choice)} selected={textOf(field, choice) === text}>
              {valueText(choice)}
            </option>
          ))}
        </select>
      );
    case "json":
      return (
        <textarea
          {...common}
          class="mono"
          rows={4}
          spellcheck={false}
          placeholder={placeholder || "JSON"}
          defaultValue={text}
        />
      );
    default:
      return (
        <input
          {...common}
          type={inputTypes[field.control]}
          step={field.control === "number" ? "any" : undefined}
          autocomplete={field.control === "secret" ? "new-password" : "off"}
          placeholder={placeholder}
          defaultValue={text}
        />
      );
  }
}
