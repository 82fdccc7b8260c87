/** @import {EngineerClient} from "../sdk/engineer.js" */
/** @import {Message} from "../sdk/types.js" */
/** @import {People} from "./people.js" */
/** @import {Tickets} from "./tickets.js" */
import { Emitter } from "../sdk/emitter.js";
import { Thread } from "./thread.js";

/** Older conversations are found by searching. */
const LISTED = 200;
const TYPING_SHOWN_MS = 5000;
/** Tickets that come together share one request for their previews. */
const GATHER_MS = 100;

/**
 * The engineer's conversations, kept current.
 * @extends {Emitter<{change: undefined}>}
 */
export class Inbox extends Emitter {
  #client;
  #people;
  #tickets;
  /** @type {Map<string, Thread>} */
  #threads = new Map();
  #previewTimer = 0;
  isLoaded = false;

  /**
   * @param {EngineerClient} client
   * @param {People} people
   * @param {Tickets} tickets
   */
  constructor(client, people, tickets) {
    super();
    this.#client = client;
    this.#people = people;
    this.#tickets = tickets;
    client.on("state", (state) => state === "connected" && this.#load(LISTED));
    client.on("missed", () => this.#load(LISTED));
    client.on("message", (message) => this.#add(message.from, message));
    client.on("sent", (message) => this.#add(message.to ?? "", message));
    client.on("signal", ({ from, kind }) => kind === "typing" && this.#showTyping(from));
    client.on("read", ({ reader, uid = "", sent_at }) => reader === client.uid && this.#markRead(uid, sent_at));
    tickets.on("gained", ({ uid }) => this.#adopt(uid));
  }

  /** The most recently active first. */
  get threads() {
    const activeAt = (/** @type {Thread} */ { uid, last }) =>
      Math.max(last?.sent_at ?? 0, this.#tickets.held(uid)?.opened_at ?? 0);
    return [...this.#threads.values()].sort((a, b) => activeAt(b) - activeAt(a));
  }

  get unread() {
    return [...this.#threads.values()].reduce((sum, { unread }) => sum + unread, 0);
  }

  /**
   * @param {string} uid
   * @param {number} sentAt
   */
  #markRead(uid, sentAt) {
    this.#threads.get(uid)?.markRead(sentAt);
    this.emit("change");
  }

  /** @param {number} limit The conversations of the engineer's tickets come whatever it is. */
  async #load(limit) {
    // A server may keep no history, and tickets and live messages still fill the list.
    const summaries = await this.#client.listConversations(limit).catch(() => []);
    for (const { uid = "", name, ...summary } of summaries) {
      this.#people.learn(uid, name);
      this.#thread(uid).summarize(summary);
    }
    this.isLoaded = true;
    this.emit("change");
  }

  /**
   * A ticket may come with messages that a colleague has taken, so its preview is asked for.
   * @param {string} uid
   */
  #adopt(uid) {
    this.#thread(uid);
    clearTimeout(this.#previewTimer);
    if (this.isLoaded) this.#previewTimer = setTimeout(() => this.#load(1), GATHER_MS);
  }

  /**
   * @param {string} uid
   * @param {Message} message
   */
  #add(uid, message) {
    this.#thread(uid).add(message);
    this.emit("change");
  }

  /** @param {string} uid */
  #showTyping(uid) {
    const thread = this.#threads.get(uid);
    if (!thread) return;
    thread.typesUntil = Date.now() + TYPING_SHOWN_MS;
    this.emit("change");
    setTimeout(() => this.emit("change"), TYPING_SHOWN_MS);
  }

  /** @param {string} uid */
  #thread(uid) {
    const thread = this.#threads.get(uid) ?? new Thread(uid);
    this.#threads.set(uid, thread);
    return thread;
  }
}
