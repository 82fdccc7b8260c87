/** @import {EngineerClient} from "../sdk/engineer.js" */
/** @import {Status} from "../sdk/types.js" */
/** @import {Desk} from "./desk.js" */
import { h, iconButton } from "../shared/dom.js";
import { brand } from "../shared/page.js";
import { KEYBOARD, SLIDERS } from "./icons.js";
import { showSettings } from "./settings-dialog.js";
import { showShortcuts } from "./shortcuts.js";
import { t } from "./strings.js";

/** @type {Status[]} */
const STATUSES = ["STATUS_ONLINE", "STATUS_BUSY", "STATUS_AWAY", "STATUS_INVISIBLE"];

/** @param {Desk} desk */
export function topBar(desk) {
  const { client, people } = desk;
  const name = h("bdi", { class: "me" }, people.nameOf(client.uid));
  people.on("change", () => name.replaceChildren(people.nameOf(client.uid)));
  const shortcuts = iconButton(t("shortcuts"), KEYBOARD, showShortcuts);
  shortcuts.classList.add("wide-only");
  const settings = iconButton(t("settings"), SLIDERS, () => showSettings(desk));
  return h("header", { class: "top-bar" }, brand(t("page")), name, statusPicker(client), shortcuts, settings);
}

/** @param {EngineerClient} client */
function statusPicker(client) {
  const options = STATUSES.map((value) => h("option", { value }, t(value)));
  const select = h("select", { "aria-label": t("status") }, ...options);
  const picker = h("div", { class: "status-picker" }, select);
  const show = () => {
    select.value = client.status;
    picker.dataset.status = client.state === "connected" ? client.status : "STATUS_OFFLINE";
  };
  select.onchange = () => client.setStatus(/** @type {Status} */ (select.value)).catch(show);
  client.on("status", show);
  client.on("state", show);
  show();
  return picker;
}
