/** @import {EngineerClient} from "../sdk/engineer.js" */
/** @import {Message} from "../sdk/types.js" */
/** @import {People} from "./people.js" */
/** @import {Tickets} from "./tickets.js" */
import { TYPING_SHOWN_MS } from "../sdk/conversation.js";
import { Emitter } from "../sdk/emitter.js";
import { Thread } from "./thread.js";

/** Older conversations are found by searching. */
const LISTED = 200;
/** Summaries need the database. Tickets and live messages do not, and wait no longer than this for them. */
const PATIENCE_MS = 2000;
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
  #isLoading = false;
  /** The `limit` of the request that is due, or 0. */
  #wanted = 0;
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

  /** @param {string} uid */
  find(uid) {
    return this.#threads.get(uid);
  }

  /**
   * Drops the oldest conversations beyond those that are listed, and gives their uids.
   * @param {Set<string | undefined>} inUse These stay, as do the unread ones and those of the engineer's tickets.
   */
  trim(inUse) {
    const excess = this.#threads.size - LISTED;
    if (excess <= 0) return [];
    const idle = this.threads.filter(({ uid, unread }) => !(unread || inUse.has(uid) || this.#tickets.held(uid)));
    const dropped = idle.slice(-excess).map(({ uid }) => uid);
    for (const uid of dropped) this.#threads.delete(uid);
    this.emit("change");
    return dropped;
  }

  /**
   * @param {string} uid
   * @param {number} sentAt
   */
  #markRead(uid, sentAt) {
    this.#threads.get(uid)?.markRead(sentAt);
    this.emit("change");
  }

  /**
   * One request at a time, or they would pile up while the database is away.
   * @param {number} limit The conversations of the engineer's tickets come whatever it is.
   */
  async #load(limit) {
    this.#wanted = Math.max(this.#wanted, limit);
    if (this.#isLoading) return;
    this.#isLoading = true;
    const patience = setTimeout(() => this.#show(), PATIENCE_MS);
    while (this.#wanted) {
      const reply = this.#client.listConversations(this.#wanted);
      this.#wanted = 0;
      for (const { uid = "", name, ...summary } of await reply.catch(() => [])) {
        this.#people.learn(uid, name);
        this.#thread(uid).summarize(summary);
      }
      this.#show();
    }
    clearTimeout(patience);
    this.#isLoading = false;
  }

  #show() {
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
