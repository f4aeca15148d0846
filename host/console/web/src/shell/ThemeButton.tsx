import { Monitor, Moon, Sun } from "lucide-preact";
import { useState } from "preact/hooks";
import { IconButton } from "../ui/controls";

const storageKey = "weaver.theme";

const themes = {
  system: { icon: Monitor, next: "light" },
  light: { icon: Sun, next: "dark" },
  dark: { icon: Moon, next: "system" },
} as const;

function chosenTheme(): keyof typeof themes {
  const stored = localStorage.getItem(storageKey);
  return stored === "light" || stored === "dark" ? stored : "system";
}

export function applyTheme() {
  document.documentElement.dataset.theme = chosenTheme();
}

export function ThemeButton() {
  const [theme, setTheme] = useState(chosenTheme);
  const { icon, next } = themes[theme];
  const advance = () => {
    localStorage.setItem(storageKey, next);
    applyTheme();
    setTheme(next);
  };
  return <IconButton icon={icon} label={`Theme: ${theme}. Switch to ${next}`} onClick={advance} />;
}
