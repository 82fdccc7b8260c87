import { h, isComposing } from "../shared/dom.js";
import { showDialog } from "./dialog.js";
import { preferences } from "./preferences.js";
import { t } from "./strings.js";

const COMMAND = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";

/** A single character works only outside of text fields. Each name is also that of its label. */
const KEYS = {
  next: ["j", "Alt ↓"],
  previous: ["k", "Alt ↑"],
  nextUnread: ["n", "Alt Shift ↓"],
  switchList: ["q"],
  searchAll: ["/", `${COMMAND} k`],
  searchHere: ["f"],
  reply: ["r"],
  leaveField: ["Esc"],
  transfer: ["t"],
  closeTicket: ["e"],
  details: ["i"],
  shortcuts: ["?"],
};
const NAMES = /** @type {(keyof typeof KEYS)[]} */ (Object.keys(KEYS));

/** @type {Record<string, string>} */
const KEY_LABELS = { ArrowDown: "↓", ArrowUp: "↑", Escape: "Esc" };

/** @param {Record<keyof typeof KEYS, () => void>} actions */
export function listenForShortcuts(actions) {
  document.addEventListener("keydown", (event) => {
    if (!event.key || isComposing(event) || document.querySelector("dialog[open]")) return;
    const chord = chordOf(event);
    if (chord.length === 1 && (isInField() || !preferences().singleKeys)) return;
    const name = NAMES.find((name) => KEYS[name].includes(chord));
    if (!name) return;
    event.preventDefault();
    actions[name]();
  });
}

export const isInField = () => Boolean(document.activeElement?.matches("input, textarea, select"));

export function showShortcuts() {
  const keycaps = (/** @type {string} */ chord) =>
    h("span", {}, ...chord.split(" ").map((key) => h("kbd", {}, key.length === 1 ? key.toUpperCase() : key)));
  const choices = (/** @type {string[]} */ chords) =>
    chords.flatMap((chord, index) => [index > 0 && h("small", {}, t("or")), keycaps(chord)]);
  const rows = NAMES.flatMap((name) => [h("dt", {}, t(name)), h("dd", {}, ...choices(KEYS[name]))]);
  showDialog(t("shortcuts"), h("dl", { class: "shortcuts" }, ...rows));
}

/** @param {KeyboardEvent} event */
function chordOf({ key, altKey, ctrlKey, metaKey, shiftKey }) {
  // Shift is part of a character such as "?".
  const modifiers = [(ctrlKey || metaKey) && COMMAND, altKey && "Alt", shiftKey && key.length > 1 && "Shift"];
  return [...modifiers, KEY_LABELS[key] ?? key].filter(Boolean).join(" ");
}
