/** @import {Child} from "../shared/dom.js" */
import { fill, h } from "../shared/dom.js";
import { avatar } from "./parts.js";
import { t } from "./strings.js";

/**
 * @typedef {object} Row
 * @property {string} uid
 * @property {string} name
 * @property {string} time
 * @property {string | [before: string, match: string, after: string]} preview
 * @property {"typing" | "draft" | "failed"} [mood]
 * @property {number} [unread]
 * @property {string} [messageId] That of a message that a search found.
 * @property {boolean} [isCurrent]
 */

/** A titled list of conversations. A row is drawn again only when it has changed, and keeps the focus when it moves. */
export class RowList {
  #onChoose;
  /** @type {Map<string, {item: HTMLElement, button: HTMLElement, drawn: string}>} */
  #items = new Map();
  #list = h("ul");

  /**
   * @param {string} kind
   * @param {string} title
   * @param {(uid: string, messageId?: string) => void} onChoose
   */
  constructor(kind, title, onChoose) {
    this.#onChoose = onChoose;
    this.element = h("section", { class: kind, hidden: true }, title && h("h2", {}, title), this.#list);
  }

  /** @param {Row[]} rows */
  show(rows) {
    const focused = document.activeElement;
    const before = this.#items;
    this.#items = new Map();
    for (const row of rows) {
      const key = row.messageId ?? row.uid;
      const entry = before.get(key) ?? this.#entry(row);
      const drawn = JSON.stringify(row);
      if (entry.drawn !== drawn) fill(entry.button, ...content(row)).ariaCurrent = row.isCurrent ? "true" : null;
      this.#items.set(key, { ...entry, drawn });
      before.delete(key);
    }
    for (const { item } of before.values()) item.remove();
    let next = this.#list.firstChild;
    for (const { item } of this.#items.values()) {
      if (item === next) next = item.nextSibling;
      else this.#list.insertBefore(item, next);
    }
    this.element.hidden = rows.length === 0;
    if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  }

  /** @param {Row} row */
  #entry({ uid, messageId }) {
    const button = h("button", { class: "thread", "data-uid": uid, onclick: () => this.#onChoose(uid, messageId) });
    return { item: h("li", {}, button), button, drawn: "" };
  }
}

/**
 * @param {Row} row
 * @returns {Child[]}
 */
function content({ uid, name, time, preview, mood, unread = 0 }) {
  const text = typeof preview === "string" ? [preview] : [preview[0], h("mark", {}, preview[1]), preview[2]];
  const count = h("b", {}, unread > 99 ? "99+" : `${unread}`);
  return [
    avatar(uid, name),
    h("bdi", { class: "name" }, name),
    h("span", { class: "time" }, time),
    h("bdi", { class: "preview", "data-mood": mood }, ...text),
    unread > 0 && h("span", { class: "badge" }, count, h("span", { class: "unseen" }, t("unread"))),
  ];
}
