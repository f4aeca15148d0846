import { useState } from "preact/hooks";
import { api } from "../api/api";
import type { Plugin } from "../api/types";
import { SchemaFields } from "../tools/SchemaFields";
import { type SchemaField, valuesOf } from "../tools/schema";
import { Form } from "../ui/controls";
import { useAction } from "../ui/hooks";
import { Notice } from "../ui/states";

interface PluginSettingsProps {
  plugin: Plugin;
  fields: SchemaField[];
  onChanged(): Promise<void>;
}

export function PluginSettings({ plugin, fields, onChanged }: PluginSettingsProps) {
  const action = useAction();
  const [saves, setSaves] = useState(0);
  const save = (readSettings: () => object) =>
    action.run(async () => {
      await api.setPlugin(plugin.name, { settings: readSettings() });
      await onChanged();
      setSaves(saves + 1);
    });
  return (
    <Form class="stack" onSubmit={(texts) => save(() => valuesOf(fields, texts))}>
      {/* New fields after each save, so that a typed secret does not stay in the page. */}
      <SchemaFields key={saves} fields={fields} values={plugin.settings} secretsSet={plugin.secretsSet} />
      {action.error && <Notice tone="danger">{action.error.message}</Notice>}
      <div class="row wrap">
        <button type="submit" class="button primary" disabled={action.busy}>
          Save settings
        </button>
        {plugin.secretsSet?.map((name) => (
          <button
            key={name}
            type="button"
            class="button"
            onClick={() => save(() => ({ ...plugin.settings, [name]: null }))}
          >
            Remove {name}
          </button>
        ))}
        <output class="muted">{saves > 0 && !action.busy && !action.error && "Saved."}</output>
      </div>
    </Form>
  );
}
