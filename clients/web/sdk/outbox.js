/** @import {Content, Unsent} from "./types.js" */
import { randomId, Shelf } from "./storage.js";

/** How long the server knows a repeat by its `client_id`. */
const DEDUPLICATED_MS = 24 * 3600 * 1000;

/** @param {Unsent} message */
export const hasExpired = ({ written_at }) => Date.now() - written_at > DEDUPLICATED_MS;

/** Messages without a receipt, kept through a reload. Each has its own key, so that tabs never overwrite each other. */
export class Outbox {
  #shelf;
  #onChange;
  /** @type {Unsent[]} */
  messages = [];

  /**
   * @param {string} prefix
   * @param {() => void} onChange
   */
  constructor(prefix, onChange) {
    this.#shelf = new Shelf(`${prefix}unsent `);
    this.#onChange = onChange;
    this.load();
  }

  /** Takes in what other tabs and earlier pages have left. */
  load() {
    const stored = this.#shelf.keys().flatMap((key) => this.#shelf.get(key) ?? []);
    this.messages = stored.sort((a, b) => a.written_at - b.written_at);
    for (const message of this.messages) if (hasExpired(message)) message.error ??= "expired";
  }

  /**
   * @param {Content} content
   * @param {string} [queue] Kept with it, since a page with another may be the one to send it.
   * @returns {Unsent}
   */
  add({ to, client_id, text, content_type, data, attachment }, queue) {
    client_id ||= randomId();
    // Never twice the same, since it gives the order after a reload.
    const written_at = Math.max(Date.now(), (this.messages.at(-1)?.written_at ?? 0) + 1);
    const message = { to, client_id, text, content_type, data, attachment, written_at, queue };
    this.put(client_id, message);
    return message;
  }

  /**
   * @param {string} clientId
   * @param {Unsent} [message] Removes it when left out.
   */
  put(clientId, message) {
    this.#shelf.set(clientId, message);
    this.messages = this.messages.filter(({ client_id }) => client_id !== clientId).concat(message ?? []);
    this.#onChange();
  }
}
