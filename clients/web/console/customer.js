/** @import {User} from "../sdk/types.js" */
/** @import {Desk} from "./desk.js" */

/** Nothing tells an engineer when a customer comes or goes. */
const REFRESH_MS = 5000;

/** Polls the account of the customer whose conversation is open. */
export class Customer {
  #desk;
  #onRefresh;
  #timer = 0;
  #isClosed = false;
  hasNoAccount = false;
  /** @type {User | undefined} */
  user;

  /**
   * @param {Desk} desk
   * @param {string} uid
   * @param {() => void} onRefresh
   */
  constructor(desk, uid, onRefresh) {
    this.#desk = desk;
    this.uid = uid;
    this.#onRefresh = onRefresh;
    this.#refresh();
  }

  /** Nothing while it is not known. */
  get status() {
    return this.user && (this.user.status ?? "STATUS_OFFLINE");
  }

  close() {
    this.#isClosed = true;
    clearTimeout(this.#timer);
  }

  async #refresh() {
    try {
      this.user = await this.#desk.people.fetch(this.uid);
      if (this.user.ticket) this.#desk.tickets.note(this.user.ticket);
      this.hasNoAccount = false;
    } catch (/** @type {any} */ error) {
      this.user = undefined;
      this.hasNoAccount = error.code === "not_found";
    }
    if (this.#isClosed) return;
    this.#timer = setTimeout(() => this.#refresh(), REFRESH_MS);
    this.#onRefresh();
  }
}
