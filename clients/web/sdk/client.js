/** @import * as T from "./types.js" */
import { Connection, markLogout } from "./connection.js";
import { Emitter } from "./emitter.js";
import { DeskwireError } from "./errors.js";
import { httpUrl, put } from "./http.js";
import { RecentIds } from "./ordering.js";
import { hasExpired, Outbox } from "./outbox.js";
import { Requests } from "./requests.js";
import { Shelf } from "./storage.js";

/**
 * A user's client. A request waits for a connection, and is repeated until it is answered or refused for good.
 * @extends {Emitter<T.ClientEvents>}
 */
export class Client extends Emitter {
  #options;
  #outbox;
  #requests = new Requests(this);
  /** @type {Set<string>} */
  #sending = new Set();
  #seen = new RecentIds();
  #watchesRoster = false;
  /** @type {T.State} */
  state = "closed";
  /** @type {DeskwireError | undefined} Why it is closed. */
  error;
  /** @type {T.Welcome | undefined} What the server said at this session's login. */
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
      this.#requests.connection = new Connection(this.#options, this.shelf, {
        onSession: (session) => this.#begin(session),
        onFrame: (frame) => this.#receive(frame),
        onEnd: (cause) => {
          this.error = new DeskwireError(cause);
          this.#setState("closed");
        },
      });
      this.#requests.connection.open();
      this.state = "connecting";
      // Before any listener can send, so that nothing overtakes what is stored.
      this.#resend();
      this.emit("state", this.state);
    }
    return this.#requests.connected();
  }

  /** Closes this tab's client. Other tabs go on, and unsent messages are kept. */
  close() {
    if (this.state !== "closed") this.#requests.connection?.close();
  }

  /** Closes every tab's client, also without a connection, and forgets drafts and unsent messages. */
  async logout() {
    await this.#requests.once({ logout: {} }).catch(() => this.close());
    for (const { client_id } of this.unsent) this.discard(client_id);
    for (const key of this.shelf.keys()) this.shelf.set(key);
    markLogout(this.shelf);
  }

  /**
   * Messages to one recipient arrive once and in order, also through a reload.
   * @param {T.Content} content
   */
  send(content) {
    return this.#deliver(this.#outbox.add(content, this.#options.queue));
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
    await this.#requests.once({ signal });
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
    const url = httpUrl(link.path, this.#options.url);
    await put(url, file, options).catch((error) => {
      // An unused link would count against the quota for an hour.
      fetch(url, { method: "DELETE" }).catch(() => {});
      throw error;
    });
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
    return this.#requests.repeat(() => this.#requests.once(request), lane);
  }

  #resend() {
    this.#outbox.load();
    for (const message of this.unsent) {
      // A refusal shows in `unsent`.
      if (!message.error && !this.#sending.has(message.client_id)) this.#deliver(message).catch(() => {});
    }
    this.emit("unsent");
  }

  /**
   * @param {T.Unsent} message
   * @returns {Promise<T.Receipt>}
   */
  async #deliver(message) {
    const { client_id, to } = message;
    this.#sending.add(client_id);
    try {
      return (await this.#requests.repeat(() => this.#attempt(message), `to ${to ?? ""}`)).receipt;
    } catch (error) {
      const isRefused = error instanceof DeskwireError && this.state !== "closed";
      if (isRefused) this.#outbox.put(client_id, { ...message, error: error.code });
      throw error;
    } finally {
      this.#sending.delete(client_id);
    }
  }

  /** @param {T.Unsent} message */
  async #attempt(message) {
    if (hasExpired(message)) throw new DeskwireError({ code: "expired" });
    const { written_at: _, queue = this.#options.queue, ...send } = message;
    if (!queue || send.to) return this.#requests.once({ send });
    // A page's mistake in naming its queue must not keep its visitors from writing.
    return this.#requests.once({ send: { ...send, queue } }).catch((error) => {
      if (error.code !== "bad_request") throw error;
      console.warn(`Deskwire: ${error.message}`);
      return this.#requests.once({ send });
    });
  }

  /** @param {T.Welcome} [welcome] */
  #begin(welcome) {
    this.welcome = welcome;
    if (!welcome) return this.#setState("reconnecting");
    this.#resend();
    if (this.#watchesRoster) this.watchEngineers().catch(() => {});
    this.#recallTickets().catch(() => {});
    this.#setState("connected");
  }

  /** A tab that joins a session has not seen the frames of its login, and those leave out a closed ticket. */
  async #recallTickets() {
    const { tickets } = await this.listTickets(1);
    for (const ticket of tickets) if ([ticket.uid, ticket.engineer].includes(this.uid)) this.emit("ticket", ticket);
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
