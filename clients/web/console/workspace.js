/** @import {EngineerClient} from "../sdk/engineer.js" */
import { Shelf } from "../sdk/storage.js";
import { fill, h, icon } from "../shared/dom.js";
import { Chat } from "./chat.js";
import { connectionNotice } from "./connection-notice.js";
import { Desk } from "./desk.js";
import { Details } from "./details.js";
import { CHAT } from "./icons.js";
import { Notifier } from "./notifier.js";
import { prefer, preferences } from "./preferences.js";
import { isInField, listenForShortcuts, showShortcuts } from "./shortcuts.js";
import { Sidebar } from "./sidebar.js";
import { t } from "./strings.js";
import { topBar } from "./top-bar.js";

/** These widths are also in the style sheets. */
const fitsOnePane = matchMedia("(width < 720px)");
const fitsThreePanes = matchMedia("(width >= 1100px)");
/** There, a focused field would bring up a keyboard over the transcript. */
const hasTouchScreen = matchMedia("(pointer: coarse)");

/** The signed-in page: the list, the open conversation and its customer's details. */
export class Workspace {
  #desk;
  #sidebar;
  /** Remembers the open conversation over a reload. */
  #tab;
  /** @type {Chat | undefined} */
  #chat;
  /** @type {Details | undefined} */
  #details;
  #showsDetails = false;
  #frame = 0;
  #stage = h("div", { class: "stage" });

  /** @param {EngineerClient} client */
  constructor(client) {
    const desk = new Desk(client);
    const choose = this.#choose.bind(this);
    this.#desk = desk;
    this.#tab = new Shelf(client.shelf.prefix, "sessionStorage");
    this.#sidebar = new Sidebar(desk, choose, () => this.#drawSoon());
    const notifier = new Notifier(desk, { current: () => this.#chat?.uid, open: choose });
    const panes = h("div", { class: "panes" }, this.#sidebar.element, this.#stage);
    this.element = h("div", { class: "workspace" }, topBar(desk), connectionNotice(client), panes, notifier.element);

    desk.on("change", () => this.#drawSoon());
    fitsThreePanes.onchange = () => this.#showDetails(fitsThreePanes.matches && preferences().details);
    this.#showsDetails = fitsThreePanes.matches && preferences().details;
    this.#listenForShortcuts();
    this.#open(this.#tab.get("open"));
  }

  #listenForShortcuts() {
    listenForShortcuts({
      next: () => this.#step(1),
      previous: () => this.#step(-1),
      nextUnread: () => this.#moveTo(this.#desk.inbox.threads.findLast(({ unread }) => unread)?.uid),
      switchList: () => this.#sidebar.switchList(),
      searchAll: () => this.#search(undefined),
      searchHere: () => this.#search(this.#chat?.uid),
      reply: () => this.#chat?.composer.focus(),
      leaveField: () => this.#leaveField(),
      transfer: () => this.#chat?.transfer(),
      closeTicket: () => this.#chat?.closeTicket(),
      details: () => this.#toggleDetails(),
      shortcuts: showShortcuts,
    });
  }

  /**
   * @param {string} uid
   * @param {string} [messageId]
   */
  #choose(uid, messageId) {
    this.#open(uid);
    if (messageId) this.#chat?.transcript.reveal(messageId);
    else if (!hasTouchScreen.matches) this.#chat?.composer.focus();
  }

  /** @param {number} places */
  #step(places) {
    const { order } = this.#sidebar;
    this.#moveTo(order[order.indexOf(this.#chat?.uid ?? "") + places]);
  }

  /**
   * The focus stays where it was: in the composer, or in the list.
   * @param {string} [uid]
   */
  #moveTo(uid) {
    if (!uid) return;
    const wasWriting = isInField();
    this.#open(uid);
    this.#sidebar.currentRow?.focus();
    if (wasWriting) this.#chat?.composer.focus();
  }

  #backToList() {
    const row = this.#sidebar.currentRow;
    this.#open(undefined);
    row?.focus();
  }

  #leaveField() {
    if (document.activeElement instanceof HTMLElement && isInField()) document.activeElement.blur();
    this.#sidebar.currentRow?.focus();
  }

  /** @param {string | undefined} uid */
  #search(uid) {
    if (fitsOnePane.matches) this.#open(undefined);
    this.#sidebar.search.begin(uid);
  }

  #toggleDetails() {
    if (fitsThreePanes.matches) prefer({ details: !this.#showsDetails });
    const hadFocus = this.#details?.element.contains(document.activeElement);
    this.#showDetails(!this.#showsDetails);
    if (hadFocus) this.#chat?.detailsButton.focus();
    else if (!fitsThreePanes.matches) this.#details?.dismissButton.focus();
  }

  /** @param {boolean} isShown */
  #showDetails(isShown) {
    this.#showsDetails = isShown;
    this.#draw();
  }

  /** @param {string | undefined} uid */
  #open(uid) {
    if (uid && uid === this.#chat?.uid) return;
    this.#chat?.close();
    this.#chat = this.#details = undefined;
    this.#tab.set("open", uid);
    this.#desk.openUid = uid;
    if (uid) {
      const onDetails = () => this.#toggleDetails();
      const [onBack, onSearch] = [() => this.#backToList(), () => this.#search(uid)];
      this.#chat = new Chat(this.#desk, uid, { onChange: () => this.#drawSoon(), onBack, onSearch, onDetails });
      this.#details = new Details(this.#desk, this.#chat.customer, onDetails);
    }
    fill(this.#stage, this.#chat?.element ?? emptyStage(), this.#details?.element);
    this.#draw();
  }

  #drawSoon() {
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    const [chat, details] = [this.#chat, this.#details];
    this.#sidebar.draw(chat?.uid);
    this.element.classList.toggle("has-chat", Boolean(chat));
    if (!chat || !details) return;
    chat.draw();
    chat.detailsButton.ariaExpanded = `${this.#showsDetails}`;
    details.element.hidden = !this.#showsDetails;
    if (this.#showsDetails) details.draw();
  }
}

const emptyStage = () =>
  h("main", { class: "empty" }, icon(CHAT), h("h2", {}, t("nothingOpen")), h("p", {}, t("nothingOpenHint")));
