/** @import {Client} from "../sdk/client.js" */
/** @import {Ticket} from "../sdk/types.js" */
import { compareTickets } from "../sdk/tickets.js";
import { fill, h, icon, iconButton } from "../shared/dom.js";
import { t } from "./strings.js";

const STAR = "m12 3 2.8 5.8 6.2.9-4.5 4.4 1.1 6.3-5.6-3-5.6 3 1.1-6.3L3 9.7l6.2-.9z";
const CLOCK = "M12 7v5l3 2m6-2a9 9 0 1 1-18 0 9 9 0 0 1 18 0";

/** Follows the visitor's ticket, and shows what it asks of them: to wait, to confirm its end, or to rate it. */
export class TicketCard {
  #client;
  #onChange;
  #isConfirming = false;
  /** @type {Ticket | undefined} */
  ticket;
  element = h("div", { class: "ticket", role: "status", tabindex: -1 });

  /**
   * @param {Client} client
   * @param {() => void} onChange
   */
  constructor(client, onChange) {
    this.#client = client;
    this.#onChange = onChange;
    client.on("ticket", (ticket) => this.#update(ticket));
  }

  get isOpen() {
    return Boolean(this.ticket) && this.ticket?.state !== "TICKET_STATE_CLOSED";
  }

  /** @param {boolean} isAsked */
  askToEnd(isAsked) {
    this.#isConfirming = isAsked;
    this.#draw();
    this.element.querySelector("button")?.focus();
  }

  /** @param {Promise<Ticket>} reply A refusal leaves the card as it is, to be tried again. */
  #await(reply) {
    reply.then((ticket) => this.#update(ticket)).catch(() => {});
  }

  /** @param {Ticket} ticket */
  #update(ticket) {
    const known = this.ticket;
    if (known && (compareTickets(ticket, known) < 0 || JSON.stringify(ticket) === JSON.stringify(known))) return;
    this.ticket = ticket;
    this.#isConfirming &&= this.isOpen;
    this.#draw();
    this.#onChange();
  }

  #draw() {
    const { ticket, element } = this;
    // Or the focus would be lost with the button that has it.
    if (element.matches(":focus-within")) element.focus();
    if (ticket && this.#isConfirming) fill(element, this.#confirmation(ticket));
    else if (ticket?.state === "TICKET_STATE_CLOSED") fill(element, this.#rating(ticket));
    else fill(element, ticket?.state === "TICKET_STATE_QUEUED" && place(ticket));
  }

  /** @param {Ticket} ticket */
  #confirmation({ ticket_id, state }) {
    // No engineer gets the messages of a ticket that is closed while it waits.
    const withdraws = state === "TICKET_STATE_QUEUED";
    const keep = h("button", { class: "pill", onclick: () => this.askToEnd(false) }, t("keep"));
    const onclick = () => this.#await(this.#client.closeTicket(ticket_id));
    const end = h("button", { class: "pill primary", onclick }, t(withdraws ? "withdraw" : "end"));
    const question = h("b", {}, t(withdraws ? "confirmWithdraw" : "confirmEnd"));
    const warning = withdraws && h("small", {}, t("unanswered"));
    return h("div", { class: "card" }, question, warning, h("div", { class: "choices" }, keep, end));
  }

  /** @param {Ticket} ticket */
  #rating({ ticket_id, stars = 0 }) {
    const buttons = [1, 2, 3, 4, 5].map((count) => {
      const star = iconButton(t("stars", count), STAR, () => this.#await(this.#client.rateTicket(ticket_id, count)));
      star.ariaPressed = `${count === stars}`;
      return star;
    });
    const heading = h("b", {}, t(stars ? "thanks" : "rate"));
    return h("div", { class: "card" }, heading, h("div", { class: "stars" }, ...buttons), h("small", {}, t("again")));
  }
}

/** @param {Ticket} ticket */
function place({ position }) {
  const heading = position ? t(position === 1 ? "next" : "position", position) : t("waiting");
  return h("div", { class: "card queue" }, icon(CLOCK), h("b", {}, heading), h("small", {}, t("meanwhile")));
}
