/** @import {EngineerClient} from "../sdk/engineer.js" */
/** @import {Ticket} from "../sdk/types.js" */
import { Emitter } from "../sdk/emitter.js";
import { compareTickets } from "../sdk/tickets.js";

/** The server tells an engineer of their own tickets, and not of those that wait. */
const QUEUE_POLL_MS = 3000;

/**
 * Each customer's latest ticket, and the queue. `gained` is for a ticket that has become this engineer's.
 * @extends {Emitter<{change: undefined, gained: Ticket}>}
 */
export class Tickets extends Emitter {
  #client;
  /** @type {Map<string, Ticket>} */
  #latest = new Map();
  #isPolling = false;
  /** @type {Ticket[]} The head of the queue. */
  queue = [];
  waiting = 0;

  /** @param {EngineerClient} client */
  constructor(client) {
    super();
    this.#client = client;
    client.on("ticket", (ticket) => {
      this.note(ticket);
      this.#poll();
    });
    client.on("state", () => this.#poll());
    setInterval(() => this.#poll(), QUEUE_POLL_MS);
  }

  get uids() {
    return [...this.#latest.keys()];
  }

  /** @param {string} uid */
  forget(uid) {
    this.#latest.delete(uid);
  }

  /** @param {string} uid */
  of(uid) {
    return this.#latest.get(uid);
  }

  /**
   * The customer's ticket, if it is open and this engineer's.
   * @param {string} uid
   */
  held(uid) {
    const ticket = this.of(uid);
    return ticket?.state === "TICKET_STATE_ASSIGNED" && ticket.engineer === this.#client.uid ? ticket : undefined;
  }

  /** @param {Ticket} ticket From any source, in any order. */
  note(ticket) {
    const known = this.of(ticket.uid);
    if (known && compareTickets(ticket, known) <= 0) return;
    const wasHeld = this.held(ticket.uid)?.ticket_id === ticket.ticket_id;
    this.#latest.set(ticket.uid, ticket);
    if (!wasHeld && this.held(ticket.uid)) this.emit("gained", ticket);
    this.emit("change");
  }

  async #poll() {
    if (this.#isPolling || this.#client.state !== "connected") return;
    this.#isPolling = true;
    const listed = await this.#client.listTickets().catch(() => undefined);
    this.#isPolling = false;
    if (!listed) return;
    for (const ticket of listed.tickets) this.note(ticket);
    this.queue = listed.tickets.filter(({ state }) => state === "TICKET_STATE_QUEUED");
    this.waiting = listed.waiting;
    const uids = new Set(listed.tickets.map(({ uid }) => uid));
    for (const uid of this.#latest.keys()) if (this.held(uid) && !uids.has(uid)) this.#trace(uid);
    this.emit("change");
  }

  /**
   * Finds what became of a ticket that left while there was no connection.
   * @param {string} uid
   */
  async #trace(uid) {
    const user = await this.#client.getUser(uid).catch(() => undefined);
    if (user?.ticket) return this.note(user.ticket);
    this.forget(uid);
    this.emit("change");
  }
}
