/** @import {Desk} from "./desk.js" */
import { h, setText } from "../shared/dom.js";
import { field } from "../shared/page.js";
import { showDialog } from "./dialog.js";
import { signOut } from "./identity.js";
import { avatar } from "./parts.js";
import { prefer, preferences } from "./preferences.js";
import { t } from "./strings.js";

/** @param {Desk} desk */
export function showSettings({ client, people }) {
  const { theme, language, sound, singleKeys } = preferences();
  const themes = { "": t("system"), light: t("light"), dark: t("dark") };
  const languages = { "": t("system"), en: "English", zh: "中文" };
  const chooseLanguage = (/** @type {string} */ language) => {
    prefer({ language });
    location.reload();
  };
  const name = people.nameOf(client.uid);
  const leave = h("button", { class: "button", onclick: () => signOut(client) }, t("signOut"));
  showDialog(
    t("settings"),
    field(
      t("theme"),
      choice(themes, theme, (theme) => prefer({ theme })),
    ),
    field(t("language"), choice(languages, language, chooseLanguage)),
    ...notificationSwitch(),
    checkbox(t("sound"), sound, ({ checked }) => prefer({ sound: checked })),
    checkbox(t("singleKeys"), singleKeys, ({ checked }) => prefer({ singleKeys: checked })),
    h("div", { class: "account" }, avatar(client.uid, name), h("bdi", {}, name), leave),
  );
}

function notificationSwitch() {
  const problem = h("p", { class: "problem", role: "alert" });
  const isOn = preferences().notifications && window.Notification?.permission === "granted";
  const box = checkbox(t("notifications"), isOn, async (input) => {
    const isRefused = input.checked && (await window.Notification?.requestPermission()) !== "granted";
    if (isRefused) input.checked = false;
    setText(problem, isRefused ? t("notificationsBlocked") : "");
    prefer({ notifications: input.checked });
  });
  return [box, problem];
}

/**
 * @param {Record<string, string>} labels By value.
 * @param {string} chosen
 * @param {(value: string) => void} onChoose
 */
function choice(labels, chosen, onChoose) {
  const options = Object.entries(labels).map(([value, text]) =>
    h("option", { value, selected: value === chosen }, text),
  );
  return h("select", { onchange: ({ target }) => onChoose(target.value) }, ...options);
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(input: HTMLInputElement) => void} onToggle
 */
function checkbox(label, checked, onToggle) {
  const input = h("input", { type: "checkbox", checked, onchange: ({ target }) => onToggle(target) });
  return h("label", { class: "check" }, input, label);
}
