/** @import {Client} from "./client.js" */
/** @import {History, Message, Read, UploadOptions} from "./types.js" */
import { Emitter } from "./emitter.js";

const TYPING_REPEAT_MS = 2500;
export const TYPING_SHOWN_MS = 5000;
const BEHIND_RETRY_MS = 3000;

/** @param {string} [uid] As a `Conversation` takes it. */
export const draftKey = (uid) => `draft ${uid ?? ""}`;

/**
 * One user's conversation with the desk, kept whole: what a reconnect or another device took comes from the history.
 * `arrived` is for each new message from the other side.
 * @extends {Emitter<{change: undefined, arrived: Message}>}
 */
export class Conversation extends Emitter {
  /** @type {Set<string>} */
  #ids = new Set();
  #before = "";
  /** Only the history moves it, since live messages may have gaps between them. */
  #after = "";
  #reading = Promise.resolve();
  #isCatchUpQueued = false;
  #stops;
  #retry = 0;
  #typedAt = 0;
  #typingEnds = 0;
  /** @type {Message[]} Oldest first. */
  messages = [];
  isLoaded = false;
  hasOlder = false;
  isPartnerTyping = false;
  readAt = 0;
  partnerReadAt = 0;

  /**
   * @param {Client} client
   * @param {string} [uid] The user, for an engineer. A user leaves it out.
   * @param {Message[]} [received] What came before it was made. It is shown even if the history cannot be read.
   */
  constructor(client, uid, received = []) {
    super();
    this.client = client;
    this.uid = uid;
    this.#add(received, false);
    this.#stops = [
      client.on("message", (message) => this.#receive(message)),
      client.on("sent", (message) => this.#receive(message)),
      client.on("unsent", () => this.emit("change")),
      client.on("read", (read) => this.#noteRead(read)),
      client.on("signal", ({ from, kind }) => kind === "typing" && this.#isWith(from) && this.#showTyping(true)),
      client.on("missed", () => this.catchUp()),
      // A ticket that comes back brings nothing of what a colleague took or wrote.
      client.on("ticket", (ticket) => ticket.uid === uid && this.catchUp()),
      client.on("state", (state) => state === "connected" && this.catchUp()),
    ];
    if (client.state === "connected") this.catchUp();
  }

  get unsent() {
    return this.client.unsent.filter(({ to }) => this.#isWith(to));
  }

  get unread() {
    const start = this.messages.findLastIndex(({ sent_at }) => sent_at <= this.readAt) + 1;
    return this.messages.slice(start).filter((message) => this.isIncoming(message)).length;
  }

  /** @returns {string} What has been typed and not sent. It survives a reload. */
  get draft() {
    return this.client.shelf.get(draftKey(this.uid)) ?? "";
  }

  set draft(text) {
    this.client.shelf.set(draftKey(this.uid), text || undefined);
  }

  /** @param {Message} message */
  isIncoming({ from }) {
    return this.uid ? from === this.uid : from !== this.client.uid;
  }

  /** @param {string} text */
  send(text) {
    this.#typedAt = 0;
    return this.client.send({ to: this.uid, text });
  }

  /**
   * Resolves once the file is stored. Its message is then in `unsent` or `messages`.
   * @param {File} file
   * @param {UploadOptions} [options]
   */
  async sendFile(file, options) {
    const attachment = await this.client.upload(file, { ...options, to: this.uid });
    this.client.send({ to: this.uid, attachment }).catch(() => {});
  }

  /** Call it at each keystroke. */
  typing() {
    if (Date.now() - this.#typedAt < TYPING_REPEAT_MS) return;
    this.#typedAt = Date.now();
    this.client.signal({ to: this.uid, kind: "typing" }).catch(() => {});
  }

  markRead() {
    if (!this.unread) return;
    this.readAt = this.messages[this.messages.length - 1].sent_at;
    this.client.markRead(this.readAt, this.uid).catch(() => {});
    this.emit("change");
  }

  /** @param {number} [limit] */
  loadOlder(limit) {
    return this.#read(async () => {
      if (this.hasOlder) this.#addOlder(await this.client.history({ uid: this.uid, before: this.#before, limit }));
    });
  }

  close() {
    for (const stop of this.#stops) stop();
    clearTimeout(this.#retry);
  }

  /** Reads what is new in the history. An engineer is sent nothing of a ticket that waits, or is a colleague's. */
  catchUp() {
    if (this.#isCatchUpQueued) return;
    this.#isCatchUpQueued = true;
    this.#read(async () => {
      this.#isCatchUpQueued = false;
      clearTimeout(this.#retry);
      let page;
      do {
        const after = this.#after;
        page = await this.client.history(after ? { uid: this.uid, after, limit: 500 } : { uid: this.uid });
        if (after) this.#addPage(page, true);
        else this.#addNewest(page);
        this.#after = page.after ?? after;
        page.more &&= Boolean(after);
      } while (page.more);
      if (page.behind) this.#retry = setTimeout(() => this.catchUp(), BEHIND_RETRY_MS);
    });
  }

  /**
   * One read at a time, so that each starts from the cursor of the last.
   * @param {() => Promise<void>} read
   */
  #read(read) {
    // A server may keep no history, and the live messages are still worth showing.
    const giveUp = () => {
      this.hasOlder &&= this.client.state === "closed";
    };
    this.#reading = this.#reading
      .then(read)
      .catch(giveUp)
      .then(() => {
        this.isLoaded = true;
        this.emit("change");
      });
    return this.#reading;
  }

  /**
   * Messages from before the page may have a gap after them, so they wait for `loadOlder`.
   * @param {History} page
   */
  #addNewest(page) {
    const start = (page.more && page.messages[0]?.sent_at) || 0;
    this.messages = this.messages.filter(({ sent_at }) => sent_at > start);
    this.#ids = new Set(this.messages.map(({ message_id }) => message_id));
    this.#addOlder(page);
  }

  /** @param {History} page */
  #addOlder(page) {
    this.#before = page.before ?? "";
    this.hasOlder = Boolean(page.more);
    this.#addPage(page, false);
  }

  /**
   * @param {History} page
   * @param {boolean} areNews
   */
  #addPage({ messages, read_at = 0, partner_read_at = 0 }, areNews) {
    this.readAt = Math.max(this.readAt, read_at);
    this.partnerReadAt = Math.max(this.partnerReadAt, partner_read_at);
    this.#add(messages, areNews);
  }

  /**
   * @param {Message[]} messages
   * @param {boolean} areNews
   */
  #add(messages, areNews) {
    const added = messages.filter(({ message_id }) => !this.#ids.has(message_id) && this.#ids.add(message_id));
    // The sort is stable, so messages of the same millisecond stay in order.
    const all = areNews ? this.messages.concat(added) : added.concat(this.messages);
    this.messages = all.sort((a, b) => a.sent_at - b.sent_at);
    for (const message of added) {
      const isOwn = message.from === this.client.uid;
      if (isOwn && this.unsent.some(({ client_id }) => client_id === message.client_id)) {
        this.client.discard(message.client_id ?? "");
      }
      if (areNews && this.isIncoming(message)) this.emit("arrived", message);
    }
  }

  /** @param {Message} message */
  #receive(message) {
    if (!this.#isWith(message.from) && !this.#isWith(message.to)) return;
    this.#add([message], true);
    this.#showTyping(this.isPartnerTyping && !this.isIncoming(message));
  }

  /** @param {Read} read */
  #noteRead({ reader, uid, sent_at }) {
    const isOwn = reader === this.client.uid;
    if (!this.#isWith(isOwn ? uid : reader)) return;
    const marker = isOwn ? "readAt" : "partnerReadAt";
    this[marker] = Math.max(this[marker], sent_at);
    this.emit("change");
  }

  /** @param {boolean} isTyping */
  #showTyping(isTyping) {
    clearTimeout(this.#typingEnds);
    if (isTyping) this.#typingEnds = setTimeout(() => this.#showTyping(false), TYPING_SHOWN_MS);
    this.isPartnerTyping = isTyping;
    this.emit("change");
  }

  /** @param {string} [uid] */
  #isWith(uid) {
    return !this.uid || uid === this.uid;
  }
}
