/** @import {EngineerClient} from "../sdk/engineer.js" */
import { h, setText } from "../shared/dom.js";
import { showDialog } from "./dialog.js";
import { signOut } from "./identity.js";
import { t } from "./strings.js";

/**
 * A bar that says when there is no connection, and a dialog when another device has taken the session.
 * @param {EngineerClient} client
 */
export function connectionNotice(client) {
  const bar = h("p", { class: "connection", role: "status" });
  client.on("state", (state) => {
    setText(bar, state === "reconnecting" ? t("reconnecting") : "");
    if (state === "closed" && client.error?.code === "kicked") offerToReturn(client);
  });
  return bar;
}

/** @param {EngineerClient} client */
function offerToReturn(client) {
  // A refusal comes as a change of state too.
  const reconnect = () => client.connect().catch(() => {});
  const useHere = h("button", { class: "button primary", onclick: reconnect }, t("useHere"));
  const leave = h("button", { class: "button", onclick: () => signOut(client) }, t("signOut"));
  const dialog = showDialog(t("kicked"), h("p", {}, t("kickedHint")), h("footer", {}, useHere, leave));
  dialog.classList.add("kicked");
  // Nothing behind it works, and a key that was meant for the composer must not take the session back.
  dialog.onclose = () => (client.state === "closed" ? dialog.showModal() : dialog.remove());
  dialog.tabIndex = -1;
  dialog.focus();
  const stop = client.on("state", () => {
    stop();
    dialog.close();
  });
}
