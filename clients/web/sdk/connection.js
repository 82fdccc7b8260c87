/** @import {Shelf} from "./storage.js" */
/** @import {Frame, Options, Refusal, Status, Welcome} from "./types.js" */
import { Driver } from "./driver.js";
import { CLOSED, DISCONNECTED } from "./errors.js";
import { randomId } from "./storage.js";
import { Tabs } from "./tabs.js";

const CLOCK_CHECK_MS = 2000;

/** @typedef {Welcome & {id: string}} Session */

/**
 * @typedef {object} Listener
 * @property {(welcome?: Welcome) => void} onSession
 * @property {(frame: Frame) => void} onFrame
 * @property {(cause: Refusal) => void} onEnd
 */

/**
 * Closes the connection in every tab. It goes through the storage, because a tab that sleeps would miss a note.
 * @param {Shelf} shelf
 */
export const markLogout = (shelf) => shelf.set("logout", randomId());

/** The one connection of an account in this browser, which looks the same from every tab. */
export class Connection {
  #options;
  #shelf;
  #listener;
  /** @type {Tabs | undefined} */
  #tabs;
  /** @type {Driver | undefined} */
  #driver;
  /** @type {Session | undefined} */
  #session;
  /** @type {Map<string, (reply: Frame) => void>} */
  #waiting = new Map();
  /** @type {string} */
  #instance;
  /** @type {string | undefined} The mark of the last logout before this connection. */
  #logout;
  /** A later tab's token, which may have replaced ours. */
  #spareToken = "";
  #resumes = false;
  #watching = new AbortController();

  /**
   * @param {Options} options Its `token` and `status` are kept current.
   * @param {Shelf} shelf
   * @param {Listener} listener
   */
  constructor(options, shelf, listener) {
    this.#options = options;
    this.#shelf = shelf;
    this.#listener = listener;
    this.#instance = shelf.get("instance") ?? randomId();
    this.#logout = shelf.get("logout");
  }

  open() {
    const { signal } = this.#watching;
    const leave = (/** @type {Event} */ { isTrusted }) => isTrusted && this.#leave();
    const join = () => this.#join();
    const wake = () => this.#tabs?.post({ wake: true });
    addEventListener("pagehide", leave, { signal });
    addEventListener("pageshow", join, { signal });
    document.addEventListener("freeze", leave, { signal });
    document.addEventListener("resume", join, { signal });
    addEventListener("storage", () => this.#isLoggedOut && this.close(), { signal });
    addEventListener("online", wake, { signal });
    document.addEventListener("visibilitychange", () => document.hidden || wake(), { signal });
    // Sleep has no event, but shows as a jump of the clock.
    let checkedAt = Date.now();
    const clock = setInterval(() => {
      if (Date.now() - checkedAt > 5 * CLOCK_CHECK_MS) wake();
      checkedAt = Date.now();
    }, CLOCK_CHECK_MS);
    signal.onabort = () => clearInterval(clock);
    this.#join();
    // Only now, or a tab that thaws would pass its token off as the latest.
    this.#tabs?.post({ token: this.#options.token });
  }

  /**
   * One attempt. Never rejects: a failure is a frame with `error`.
   * @param {Frame} request
   * @returns {Promise<Frame>}
   */
  ask(request) {
    return new Promise((resolve) => {
      if (!this.#session) return resolve({ error: DISCONNECTED });
      const id = randomId();
      this.#waiting.set(id, resolve);
      this.#tabs?.post({ id, request });
    });
  }

  /**
   * For this tab only.
   * @param {Refusal} cause
   */
  close(cause = CLOSED) {
    this.#watching.abort();
    this.#listener.onEnd(cause);
    this.#leave();
  }

  get #isLoggedOut() {
    return (this.#shelf.get("logout") ?? this.#logout) !== this.#logout;
  }

  #join() {
    if (this.#tabs) return;
    if (this.#isLoggedOut) return this.close();
    this.#tabs = new Tabs(this.#shelf, {
      onRole: (leads) => this.#setRole(leads),
      onRollCall: () => this.#announce(this.#session),
      onNote: (note, isOwn) => this.#receive(note, isOwn),
    });
    this.#tabs.callRoll();
  }

  #leave() {
    this.#tabs?.leave();
    this.#tabs = undefined;
    this.#setRole(false);
  }

  /** @param {boolean} leads */
  #setRole(leads) {
    this.#driver?.stop();
    this.#driver = undefined;
    this.#setSession();
    if (!leads) return;
    this.#driver = new Driver(this.#options, {
      login: () => this.#login(),
      takeSpareToken: () => this.#takeSpareToken(),
      onSession: (welcome) => this.#announce(welcome && { ...welcome, id: randomId() }),
      onFrame: (frame) => this.#tabs?.post({ frame }),
      onEnd: (end) => this.#tabs?.post({ end, token: this.#options.token }),
    });
  }

  #takeSpareToken() {
    const token = this.#spareToken;
    this.#spareToken = "";
    return token;
  }

  /** The tabs are one instance to the server, so that each may resume another's session. */
  #login() {
    this.#shelf.set("instance", this.#instance);
    const { uid, status } = this.#options;
    return { uid, status, platform: "PLATFORM_WEB", instance_id: this.#instance, resume: this.#resumes };
  }

  /**
   * @param {Session} [session]
   * @param {Status} [status]
   */
  #announce(session, status = this.#options.status) {
    this.#tabs?.post({ standing: { session, status, instance: this.#instance } });
  }

  /** @param {Session} [session] */
  #setSession(session) {
    if (session?.id === this.#session?.id) return;
    this.#session = session;
    this.#resumes = true;
    for (const resolve of this.#waiting.values()) resolve({ error: DISCONNECTED });
    this.#waiting.clear();
    if (this.#watching.signal.aborted) return;
    if (!session) return this.#listener.onSession();
    const { id: _, ...welcome } = session;
    this.#listener.onSession(welcome);
  }

  /** @param {Status} [status] */
  #setStatus(status) {
    if (!status || status === this.#options.status) return;
    this.#options.status = status;
    this.#listener.onFrame({ status });
  }

  /**
   * @param {Frame} note
   * @param {boolean} isOwn
   */
  #receive({ id, request, reply, frame, standing, token, wake, end }, isOwn) {
    // A rival that is about to step down says nothing about our session.
    if ((standing || end) && this.#driver && !isOwn) return;
    // A token other than the refused one gets its turn when the leader has left.
    if (end?.code === "unauthorized" && token !== this.#options.token) return;
    if (request) this.#forward(id, request);
    else if (frame) this.#listener.onFrame(frame);
    else if (end) this.close(end);
    else if (wake) this.#driver?.wake();
    else if (reply) {
      this.#waiting.get(id)?.(reply);
      this.#waiting.delete(id);
    } else if (standing) {
      this.#instance = standing.instance;
      this.#setStatus(standing.status);
      this.#setSession(standing.session);
    } else if (token !== this.#options.token) this.#spareToken = token;
  }

  /**
   * The server tells an account's other devices what it did. The leader does the same for its tabs.
   * @param {string} id
   * @param {Frame} request
   */
  async #forward(id, request) {
    const reply = await this.#driver?.ask(request);
    if (!reply) return;
    const { uid } = this.#options;
    const done = reply.error ? {} : request;
    if (done.send) this.#tabs?.post({ frame: { sent: { ...done.send, ...reply.receipt, from: uid } } });
    if (done.mark_read) this.#tabs?.post({ frame: { read: { ...done.mark_read, reader: uid } } });
    if (done.set_status) this.#announce(this.#session, done.set_status.status);
    this.#tabs?.post({ id, reply });
    if (done.logout) this.#tabs?.post({ end: CLOSED });
  }
}
