/** @import {ConversationSummary, Message} from "../sdk/types.js" */

const KEPT_MESSAGES = 200;

/** What the inbox knows of one conversation, from the server's summary and from the messages since. */
export class Thread {
  #readAt = 0;
  /** The summary has counted the unread messages up to this time. */
  #countedUntil = 0;
  #counted = 0;
  /** @type {number[]} When each unread message after that was sent. */
  #arrivals = [];
  /** @type {Message | undefined} */
  last;
  /** @type {Message[]} The latest that came live. They have been acked, and the server may have no history to give. */
  received = [];
  typesUntil = 0;

  /** @param {string} uid */
  constructor(uid) {
    this.uid = uid;
  }

  get unread() {
    return (this.#readAt < this.#countedUntil ? this.#counted : 0) + this.#arrivals.length;
  }

  /** @param {ConversationSummary} summary */
  summarize({ last, unread = 0, read_at = 0 }) {
    if (last && last.sent_at >= this.#countedUntil) {
      this.#countedUntil = last.sent_at;
      this.#counted = unread;
      this.#noteLast(last);
    }
    this.markRead(read_at);
  }

  /** @param {Message} message */
  add(message) {
    if (this.received.push(message) > KEPT_MESSAGES) this.received.shift();
    this.#noteLast(message);
    if (message.from !== this.uid) return;
    this.typesUntil = 0;
    if (this.#isUncounted(message.sent_at)) this.#arrivals.push(message.sent_at);
  }

  /** @param {number} sentAt */
  markRead(sentAt) {
    this.#readAt = Math.max(this.#readAt, sentAt);
    this.#arrivals = this.#arrivals.filter((at) => this.#isUncounted(at));
  }

  /** @param {number} sentAt */
  #isUncounted(sentAt) {
    return sentAt > Math.max(this.#readAt, this.#countedUntil);
  }

  /** @param {Message} message */
  #noteLast(message) {
    if (message.sent_at >= (this.last?.sent_at ?? 0)) this.last = message;
  }
}
