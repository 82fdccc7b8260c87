/** @import * as T from "./types.js" */
import { Connection } from "./connection.js";
import { Emitter } from "./emitter.js";
import { backoffMs, CLOSED, DeskwireError, passes } from "./errors.js";
import { httpUrl, put } from "./http.js";
import { Lanes, RecentIds } from "./ordering.js";
import { Outbox } from "./outbox.js";
import { Shelf } from "./storage.js";

/** A larger frame would end the session, and each one after it. */
const FRAME_BYTES = 500 * 1024;

/**
 * A user's client. A request waits for a connection, and is repeated until it is answered or refused for good.
 * @extends {Emitter<T.ClientEvents>}
 */
export class Client extends Emitter {
  #options;
  #outbox;
  /** @type {Connection | undefined} */
  #connection;
  #lanes = new Lanes();
  /** @type {Set<string>} */
  #sending = new Set();
  #seen = new RecentIds();
  #watchesRoster = false;
  /** @type {T.State} */
  state = "closed";
  /** @type {DeskwireError | undefined} Why it is closed. */
  error;
  /** @type {T.Welcome | undefined} */
  welcome;

  /** @param {T.Options} options */
  constructor(options) {
    super();
    this.#options = { ...options };
    this.uid = options.uid;
    /** What this browser keeps for the account. */
    this.shelf = new Shelf(`deskwire ${new URL(options.url).host} ${options.uid} `);
    this.#outbox = new Outbox(this.shelf.prefix, () => this.emit("unsent"));
  }

  get status() {
    return this.#options.status ?? "STATUS_ONLINE";
  }

  /** Messages without a receipt, oldest first. */
  get unsent() {
    return this.#outbox.messages;
  }

  /** Keeps trying, and rejects only if refused for good. After a kick, call it again only when the person asks. */
  connect() {
    if (this.state === "closed") {
      this.error = undefined;
      this.#connection = new Connection(this.#options, this.shelf, {
        onSession: (session) => this.#begin(session),
        onFrame: (frame) => this.#receive(frame),
        onEnd: (cause) => {
          this.error = new DeskwireError(cause);
          this.#setState("closed");
        },
      });
      this.#connection.open();
      this.#setState("connecting");
    }
    return this.#connected();
  }

  /** Closes this tab's client. Other tabs go on, and unsent messages are kept. */
  close() {
    if (this.state !== "closed") this.#connection?.close();
  }

  /** Closes every tab's client, and forgets drafts and unsent messages. */
  async logout() {
    await this.#once({ logout: {} }).catch(() => this.close());
    for (const { client_id } of this.unsent) this.discard(client_id);
    for (const key of this.shelf.keys()) this.shelf.set(key);
  }

  /**
   * Messages to one recipient arrive once and in order, also through a reload.
   * @param {T.Content} content
   */
  send(content) {
    return this.#deliver(this.#outbox.add(content));
  }

  /** @param {string} clientId That of a message that was refused. */
  discard(clientId) {
    this.#outbox.put(clientId);
  }

  /**
   * Tried once, since it means something only now.
   * @param {{to?: string, kind: string, text?: string}} signal
   */
  async signal(signal) {
    await this.#once({ signal });
  }

  /** @param {T.Status} status */
  async setStatus(status) {
    await this.request({ set_status: { status } }, "status");
  }

  /**
   * The roster, which `roster` and `engineer` events then keep current.
   * @returns {Promise<T.Presence[]>}
   */
  async watchEngineers() {
    this.#watchesRoster = true;
    const { engineers = [] } = (await this.request({ list_engineers: { watch: true } })).engineers;
    this.emit("roster", engineers);
    return engineers;
  }

  /**
   * @param {string[]} uids
   * @returns {Promise<T.Presence[]>}
   */
  async queryPresence(uids) {
    return (await this.request({ query_presence: { uids } })).presence.entries ?? [];
  }

  /**
   * Takes effect before any later message to the ticket.
   * @param {{queue?: string, topic?: string}} request_help
   * @returns {Promise<T.Ticket>}
   */
  async requestHelp(request_help = {}) {
    return (await this.request({ request_help }, "to ")).ticket;
  }

  /**
   * @param {string} ticket_id
   * @returns {Promise<T.Ticket>}
   */
  async closeTicket(ticket_id) {
    return (await this.request({ close_ticket: { ticket_id } }, "to ")).ticket;
  }

  /**
   * @param {string} ticket_id
   * @param {number} stars
   * @returns {Promise<T.Ticket>}
   */
  async rateTicket(ticket_id, stars) {
    return (await this.request({ rate_ticket: { ticket_id, stars } }, "rating")).ticket;
  }

  /**
   * A user's latest ticket; or an engineer's own, and then up to `limit` that wait.
   * @param {number} [limit]
   * @returns {Promise<{tickets: T.Ticket[], waiting: number}>}
   */
  async listTickets(limit) {
    return { tickets: [], waiting: 0, ...(await this.request({ list_tickets: { limit } })).tickets };
  }

  /**
   * @param {T.HistoryQuery} history
   * @returns {Promise<T.History>}
   */
  async history(history = {}) {
    return { messages: [], ...(await this.request({ history })).history };
  }

  /**
   * @param {number} sent_at That of the last message read.
   * @param {string} [uid] The other side, which a user leaves out.
   */
  async markRead(sent_at, uid) {
    await this.request({ mark_read: { uid, sent_at } });
  }

  /**
   * @param {string} [uid] One's own when left out.
   * @returns {Promise<T.User>}
   */
  async getUser(uid) {
    return (await this.request({ get_user: { uid } })).user;
  }

  /**
   * Stores a file, for a `send` with the same `to`.
   * @param {File} file
   * @param {T.UploadOptions & {to?: string}} options
   * @returns {Promise<T.Attachment>}
   */
  async upload(file, options = {}) {
    const upload = { to: options.to, name: file.name, content_type: file.type, size: file.size };
    const { link } = await this.request({ upload });
    await put(httpUrl(link.path, this.#options.url), file, options);
    return link.attachment;
  }

  /**
   * A link that soon expires.
   * @param {T.Attachment} attachment
   */
  async downloadUrl({ attachment_id }) {
    return httpUrl((await this.request({ download: { attachment_id } })).link.path, this.#options.url);
  }

  /**
   * Any request of the protocol, and its reply.
   * @param {T.Frame} request
   * @param {string} [lane] Its requests go one at a time, so that a repeat cannot fall behind a later one.
   * @returns {Promise<T.Frame>}
   */
  request(request, lane) {
    const start = () => this.#repeat(request);
    return lane ? this.#lanes.run(lane, start) : start();
  }

  /** @param {T.Frame} request */
  async #repeat(request) {
    for (let failures = 0; ; failures++) {
      await this.#connected();
      try {
        return await this.#once(request);
      } catch (error) {
        if (!(error instanceof DeskwireError && passes(error))) throw error;
        await new Promise((resolve) => setTimeout(resolve, backoffMs(failures, error)));
      }
    }
  }

  /** @param {T.Frame} request */
  async #once(request) {
    if (new Blob([JSON.stringify(request)]).size > FRAME_BYTES) throw new DeskwireError({ code: "too_large" });
    const reply = (await this.#connection?.ask(request)) ?? { error: CLOSED };
    if (reply.error) throw new DeskwireError(reply.error);
    return reply;
  }

  async #connected() {
    while (this.state !== "connected") {
      if (this.state === "closed") throw this.error ?? new DeskwireError(CLOSED);
      await new Promise((resolve) => {
        const stop = this.on("state", () => resolve(stop()));
      });
    }
  }

  /**
   * @param {T.Unsent} message
   * @returns {Promise<T.Receipt>}
   */
  async #deliver(message) {
    const { written_at: _, ...send } = message;
    this.#sending.add(send.client_id);
    try {
      return (await this.request({ send }, `to ${send.to ?? ""}`)).receipt;
    } catch (error) {
      const isRefused = error instanceof DeskwireError && this.state !== "closed";
      if (isRefused) this.#outbox.put(send.client_id, { ...message, error: error.code });
      throw error;
    } finally {
      this.#sending.delete(send.client_id);
    }
  }

  /** @param {T.Welcome} [welcome] */
  #begin(welcome) {
    this.welcome = welcome;
    if (!welcome) return this.#setState("reconnecting");
    this.#outbox.load();
    this.emit("unsent");
    for (const message of this.unsent) {
      // A refusal shows in `unsent`.
      if (!message.error && !this.#sending.has(message.client_id)) this.#deliver(message).catch(() => {});
    }
    if (this.#watchesRoster) this.watchEngineers().catch(() => {});
    this.#setState("connected");
  }

  /** @param {T.State} state */
  #setState(state) {
    this.state = state;
    this.emit("state", state);
  }

  /** @param {T.Frame} frame */
  #receive(frame) {
    for (const [name, body] of Object.entries(frame)) {
      if (!body.message_id || this.#seen.add(name + body.message_id)) this.emit(name, body);
      if (name === "sent" && body.client_id) this.discard(body.client_id);
    }
  }
}
