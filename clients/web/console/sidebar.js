/** @import {Desk} from "./desk.js" */
import { h, setText } from "../shared/dom.js";
import { RowList } from "./row-list.js";
import { threadRows, waitingRow } from "./rows.js";
import { Search } from "./search.js";
import { t } from "./strings.js";

/** The inbox, the queue, or what a search has found. */
export class Sidebar {
  #desk;
  #onChange;
  #open;
  #earlier;
  #waiting;
  #showsQueue = false;
  #inboxTab = this.#tab(t("inbox"), false);
  #queueTab = this.#tab(t("queue"), true);
  #tabs = h("div", { class: "tabs" }, this.#inboxTab.button, this.#queueTab.button);
  #hint = h("p", { class: "hint" });
  #lists;

  /**
   * @param {Desk} desk
   * @param {(uid: string, messageId?: string) => void} onChoose
   * @param {() => void} onChange Asks for a `draw`.
   */
  constructor(desk, onChoose, onChange) {
    this.#desk = desk;
    this.#onChange = onChange;
    this.#open = new RowList("open", t("open"), onChoose);
    this.#earlier = new RowList("earlier", t("earlier"), onChoose);
    this.#waiting = new RowList("waiting", "", onChoose);
    this.#lists = h(
      "div",
      { class: "lists" },
      this.#open.element,
      this.#earlier.element,
      this.#waiting.element,
      this.#hint,
    );
    this.search = new Search(desk, onChoose, onChange);
    const parts = [this.search.field, this.#tabs, this.#lists, this.search.element];
    this.element = h("nav", { class: "sidebar", "aria-label": t("conversations") }, ...parts);
  }

  /** The uids of the inbox or the queue, whichever is shown, from the top. */
  get order() {
    return (this.#showsQueue ? this.#desk.tickets.queue : this.#groups().flat()).map(({ uid }) => uid);
  }

  switchList(showsQueue = !this.#showsQueue) {
    this.#showsQueue = showsQueue;
    this.search.end();
    this.#onChange();
  }

  /** @returns {HTMLElement | null} */
  get currentRow() {
    return this.#lists.querySelector("[aria-current]");
  }

  /** @param {string} [current] */
  draw(current) {
    const desk = this.#desk;
    const { queue, waiting } = desk.tickets;
    const [open, earlier] = this.#groups();
    this.#open.show(this.#showsQueue ? [] : threadRows(desk, open, current));
    this.#earlier.show(this.#showsQueue ? [] : threadRows(desk, earlier, current));
    this.#waiting.show(this.#showsQueue ? queue.map((ticket) => waitingRow(desk, ticket, ticket.uid === current)) : []);
    this.#inboxTab.show(open.length);
    this.#queueTab.show(waiting);
    setText(this.#hint, this.#showsQueue ? this.#queueHint() : this.#inboxHint(open.length + earlier.length));
    this.#tabs.hidden = this.#lists.hidden = this.search.isActive;
    this.search.draw();
  }

  /** The conversations of the engineer's open tickets, and the others. */
  #groups() {
    const { inbox, tickets } = this.#desk;
    // Drawing before the names have come would ask for each one.
    const threads = inbox.isLoaded ? inbox.threads : [];
    return [threads.filter(({ uid }) => tickets.held(uid)), threads.filter(({ uid }) => !tickets.held(uid))];
  }

  /** @param {number} count */
  #inboxHint(count) {
    return count ? "" : t(this.#desk.inbox.isLoaded ? "inboxEmpty" : "loading");
  }

  #queueHint() {
    const { queue, waiting } = this.#desk.tickets;
    if (!waiting) return t("queueEmpty");
    return waiting > queue.length ? t("queueMore", waiting - queue.length) : "";
  }

  /**
   * @param {string} label
   * @param {boolean} isQueue
   */
  #tab(label, isQueue) {
    const count = h("span", { class: "count" });
    const onclick = () => this.switchList(isQueue);
    const button = h("button", { class: isQueue && "queue-tab", onclick }, `${label} `, count);
    const show = (/** @type {number} */ number) => {
      button.ariaPressed = `${this.#showsQueue === isQueue}`;
      setText(count, number ? `${number}` : "");
    };
    return { button, show };
  }
}
