import { render } from "preact";
import { watchCredential } from "./api/credential";
import { App } from "./shell/App";
import { applyTheme } from "./shell/ThemeButton";

applyTheme();
watchCredential();
render(<App />, document.body);
