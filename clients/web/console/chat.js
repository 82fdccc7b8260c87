/** @import {Desk} from "./desk.js" */
import { Conversation } from "../sdk/conversation.js";
import { Composer } from "../shared/composer.js";
import { h, icon, iconButton } from "../shared/dom.js";
import { Transcript } from "../shared/transcript.js";
import { Customer } from "./customer.js";
import { BACK, CHECK, PERSON, SEARCH, TRANSFER } from "./icons.js";
import { avatar, update } from "./parts.js";
import { t } from "./strings.js";
import { askToClose, askToTransfer } from "./ticket-dialogs.js";

/** @type {Record<string, "closedByUser" | "closedIdle">} */
const CLOSINGS = { user: "closedByUser", idle: "closedIdle" };

/** The open conversation, and what can be done with its ticket. */
export class Chat {
  #desk;
  #conversation;
  #stopRenaming;
  #who = h("div", { class: "who" });
  #notice = h("div", { class: "notice", role: "status" });
  #ticketActions = h(
    "div",
    { class: "ticket-actions" },
    action(t("transfer"), TRANSFER, () => this.transfer()),
    action(t("closeTicket"), CHECK, () => this.closeTicket()),
  );

  /**
   * @param {Desk} desk
   * @param {string} uid
   * @param {{onChange: () => void, onBack: () => void, onSearch: () => void, onDetails: () => void}} owner
   */
  constructor(desk, uid, { onChange, onBack, onSearch, onDetails }) {
    this.#desk = desk;
    this.uid = uid;
    this.element = h("main", { class: "chat" });
    this.#conversation = new Conversation(desk.client, uid, desk.inbox.find(uid)?.received);
    this.customer = new Customer(desk, uid, () => {
      if (!desk.tickets.held(uid)) this.#conversation.catchUp();
      onChange();
    });
    this.transcript = new Transcript(this.#conversation, { nameOf: (uid) => desk.people.nameOf(uid) });
    this.composer = new Composer(this.#conversation, { dropZone: this.element, uploads: desk.uploadsTo(uid) });
    this.#stopRenaming = desk.people.on("change", () => this.transcript.refresh());

    const back = iconButton(t("back"), BACK, onBack);
    back.classList.add("narrow-only");
    const search = iconButton(t("searchHere"), SEARCH, onSearch);
    this.detailsButton = iconButton(t("details"), PERSON, onDetails);
    const header = h("header", {}, back, this.#who, this.#ticketActions, search, this.detailsButton);
    this.element.append(header, this.#notice, this.transcript.element, this.composer.element);
  }

  close() {
    this.#stopRenaming();
    this.customer.close();
    this.transcript.close();
    this.#conversation.close();
  }

  transfer() {
    const ticket = this.#desk.tickets.held(this.uid);
    if (ticket) askToTransfer(this.#desk, ticket);
  }

  closeTicket() {
    const ticket = this.#desk.tickets.held(this.uid);
    if (ticket) askToClose(this.#desk, ticket);
  }

  draw() {
    const { status } = this.customer;
    const { people, tickets } = this.#desk;
    const name = people.nameOf(this.uid);
    const about = [status && t(status), tickets.of(this.uid)?.topic].filter(Boolean).join(" · ");
    update(this.#who, avatar(this.uid, name), h("h2", {}, h("bdi", {}, name)), h("p", {}, about));
    update(this.#notice, ...this.#describeTicket());
    this.#ticketActions.hidden = !tickets.held(this.uid);
  }

  /** What the engineer should know before writing. */
  #describeTicket() {
    const { people, tickets } = this.#desk;
    const ticket = tickets.of(this.uid);
    if (!ticket) return [];
    const { state, engineer = "", previous_engineer, note, change, closed_by = "" } = ticket;
    if (state === "TICKET_STATE_CLOSED") return [h("p", {}, t(CLOSINGS[closed_by] ?? "closed"))];
    if (state === "TICKET_STATE_QUEUED") return [h("p", {}, t("waiting"))];
    if (!tickets.held(this.uid)) return [h("p", {}, t("heldBy", people.nameOf(engineer)))];
    if (!note && change !== "transferred") return [];
    const title = previous_engineer ? t("transferredBy", people.nameOf(previous_engineer)) : t("note");
    return [h("strong", {}, title), note && h("p", { class: "note", dir: "auto" }, note)];
  }
}

/**
 * A button whose label gives way to its icon where there is no room.
 * @param {string} label
 * @param {string} outline
 * @param {() => void} onclick
 */
const action = (label, outline, onclick) =>
  h("button", { class: "button", "aria-label": label, title: label, onclick }, icon(outline), h("span", {}, label));
