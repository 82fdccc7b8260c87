/** @import {Shelf} from "./storage.js" */

const ROLL_CALL_INTERVAL_MS = 2000;
const PATIENCE_MS = 2000;

/**
 * @typedef {object} Member
 * @property {(leads: boolean) => void} onRole
 * @property {() => void} onRollCall The leader is asked to say how things stand.
 * @property {(note: any, isOwn: boolean) => void} onNote
 */

/**
 * Picks one leader among a browser's tabs, and carries notes between them. Web Locks would not do: plain-http pages
 * lack them, and a frozen tab keeps its lock. The followers ask and the leader answers, because a hidden tab's timers
 * are slowed and its messages are not.
 */
export class Tabs {
  #shelf;
  #member;
  #channel;
  #ticker = setInterval(() => this.callRoll(), ROLL_CALL_INTERVAL_MS);
  #takeover = 0;
  /** The leader's. Of two that lead at once, the higher stays. */
  #rank = 0;
  #leads = false;

  /**
   * @param {Shelf} shelf
   * @param {Member} member
   */
  constructor(shelf, member) {
    this.#shelf = shelf;
    this.#member = member;
    this.#channel = new BroadcastChannel(shelf.prefix);
    this.#channel.onmessage = ({ data }) => this.#receive(data);
  }

  /**
   * To every tab, this one last.
   * @param {object} note
   */
  post(note) {
    this.#channel.postMessage({ note });
    this.#member.onNote(note, true);
  }

  callRoll() {
    if (this.#leads) return;
    if (!this.#shelf.get("led")) return this.#lead();
    // A leader answers any rank below its own.
    this.#channel.postMessage({ rank: 0 });
    this.#takeover ||= setTimeout(() => this.#lead(), PATIENCE_MS);
  }

  leave() {
    clearInterval(this.#ticker);
    clearTimeout(this.#takeover);
    if (this.#leads) {
      this.#shelf.set("led");
      this.#channel.postMessage({ isVacant: true });
    }
    this.#channel.close();
  }

  #lead() {
    this.#follow(Math.floor(this.#rank) + 1 + Math.random());
    this.#leads = true;
    this.#member.onRole(true);
    this.#answer();
  }

  /** @param {number} rank */
  #follow(rank) {
    clearTimeout(this.#takeover);
    this.#takeover = 0;
    this.#rank = rank;
    if (this.#leads) this.#member.onRole(false);
    this.#leads = false;
  }

  #answer() {
    this.#shelf.set("led", true);
    this.#channel.postMessage({ rank: this.#rank });
    this.#member.onRollCall();
  }

  /** @param {{note?: object, rank?: number, isVacant?: boolean}} message */
  #receive({ note, rank = 0, isVacant }) {
    if (note) this.#member.onNote(note, false);
    else if (this.#leads && rank < this.#rank) this.#answer();
    else if (rank) this.#follow(rank);
    else if (isVacant) this.#lead();
  }
}
