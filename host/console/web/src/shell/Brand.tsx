import { root } from "./router";

export function Brand() {
  return (
    <div class="brand">
      <img src={`${root}assets/icon.svg`} alt="" width="24" height="24" />
      Weaver
    </div>
  );
}
