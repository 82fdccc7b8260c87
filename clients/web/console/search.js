/** @import {Message} from "../sdk/types.js" */
/** @import {Desk} from "./desk.js" */
import { CROSS, h, icon, iconButton, isComposing, setText } from "../shared/dom.js";
import { SEARCH } from "./icons.js";
import { RowList } from "./row-list.js";
import { foundRow, threadRows } from "./rows.js";
import { t } from "./strings.js";

/** A search is dear to the server, so it waits for a pause in the typing. */
const PAUSE_MS = 300;

/** Finds conversations by name, and messages by their text: in one conversation, or in every customer's. */
export class Search {
  #desk;
  #onChange;
  #names;
  #messages;
  /** @type {string | undefined} */
  #scope;
  /** Replaced with each new query, so that a late answer lands in results that nobody shows. */
  #results = noResults("");
  #pause = 0;
  #input = h("input", { type: "search", maxlength: 80, "aria-label": t("search"), placeholder: t("searchAll") });
  #end = iconButton(t("endSearch"), CROSS, () => this.end());
  #note = h("p", { class: "hint", role: "status" });
  #older = h("button", { class: "button", onclick: () => this.#fetch() }, t("searchOlder"));
  field = h("div", { class: "search", role: "search" }, icon(SEARCH), this.#input, this.#end);

  /**
   * @param {Desk} desk
   * @param {(uid: string, messageId?: string) => void} onChoose
   * @param {() => void} onChange
   */
  constructor(desk, onChoose, onChange) {
    this.#desk = desk;
    this.#onChange = onChange;
    this.#names = new RowList("named", t("conversations"), onChoose);
    this.#messages = new RowList("matches", t("messages"), onChoose);
    this.element = h("div", { class: "lists" }, this.#names.element, this.#messages.element, this.#note, this.#older);
    this.#input.oninput = () => this.#restart();
    this.#input.addEventListener("keydown", (event) => event.key === "Escape" && !isComposing(event) && this.end());
  }

  get isActive() {
    return Boolean(this.#results.query);
  }

  /** @param {string} [uid] The one conversation to search. */
  begin(uid) {
    this.#setScope(uid);
    this.#input.focus();
    this.#input.select();
  }

  end() {
    this.#input.value = "";
    this.#setScope(undefined);
  }

  draw() {
    const desk = this.#desk;
    const { query, found, before, state } = this.#results;
    const isNamed = (/** @type {{uid: string}} */ { uid }) =>
      `${desk.people.nameOf(uid)} ${uid}`.toLowerCase().includes(query.toLowerCase());
    const named = query && !this.#scope ? desk.inbox.threads.filter(isNamed) : [];
    this.#names.show(threadRows(desk, named));
    this.#messages.show(found.map(({ uid, message }) => foundRow(desk, uid, message, query)));
    setText(this.#note, state !== "done" ? t(state) : found.length + named.length ? "" : t("nothingFound"));
    this.#older.hidden = !before || state === "searching";
    this.#end.hidden = !query && !this.#scope;
    this.element.hidden = !query;
  }

  /** @param {string | undefined} uid */
  #setScope(uid) {
    this.#scope = uid;
    this.#input.placeholder = t(uid ? "searchHere" : "searchAll");
    this.#restart();
  }

  #restart() {
    clearTimeout(this.#pause);
    this.#results = noResults(this.#input.value.trim());
    if (this.isActive) this.#pause = setTimeout(() => this.#fetch(), PAUSE_MS);
    this.#onChange();
  }

  async #fetch() {
    const [results, scope] = [this.#results, this.#scope];
    results.state = "searching";
    this.#onChange();
    try {
      const page = await this.#desk.client.history({ uid: scope, search: results.query, before: results.before });
      const place = async (/** @type {Message} */ message) => ({
        message,
        uid: scope ?? (await this.#customerOf(message)),
      });
      results.found.push(...(await Promise.all(page.messages.reverse().map(place))));
      results.before = page.more ? page.before : undefined;
      results.state = "done";
    } catch {
      results.state = "searchFailed";
    }
    this.#onChange();
  }

  /** @param {Message} message */
  async #customerOf({ from, to }) {
    return !to || (await this.#desk.people.lookUp(to))?.engineer ? from : to;
  }
}

/**
 * @param {string} query
 * @returns {{query: string, found: {uid: string, message: Message}[], before?: string,
 *   state: "searching" | "searchFailed" | "done"}}
 */
const noResults = (query) => ({ query, found: [], state: "searching" });
