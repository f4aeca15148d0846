import { Blocks } from "lucide-preact";
import { api, everyItem } from "../api/api";
import { useSession } from "../shell/session";
import { useLoad } from "../ui/hooks";
import { Page, Section } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { isProvider, PluginCard } from "./PluginCard";

export function PluginsPage() {
  const { me, refresh } = useSession();
  const plugins = useLoad(() => everyItem(api.plugins), []);
  const changed = async () => {
    const [all] = await Promise.all([everyItem(api.plugins), refresh()]);
    plugins.set(all);
  };
  return (
    <Page title="Plugins">
      <p class="muted">
        Switches and settings apply to the tenant <strong>{me.tenant}</strong> only. Plugins hold no credentials: they
        read through Weaver, with the permissions of the person asking.
      </p>
      <Loaded from={plugins}>
        {(all) =>
          all.length === 0 ? (
            <Empty icon={Blocks} title="No plugins">
              Put plugin programs in one of the folders of <code>plugins.dirs</code>.
            </Empty>
          ) : (
            Object.entries({
              Tools: all.filter((one) => !isProvider(one)),
              "Model providers": all.filter(isProvider),
            }).map(
              ([title, group]) =>
                group.length > 0 && (
                  <Section key={title} title={title}>
                    {group.map((plugin) => (
                      <PluginCard key={plugin.name} plugin={plugin} onChanged={changed} />
                    ))}
                  </Section>
                ),
            )
          )
        }
      </Loaded>
    </Page>
  );
}
