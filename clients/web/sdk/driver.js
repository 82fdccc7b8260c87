/** @import {Frame, Options, Refusal, Welcome} from "./types.js" */
import { backoffMs, DISCONNECTED, passes } from "./errors.js";
import { Link } from "./link.js";

/** A shorter session counts as a failure, so that a server that accepts and drops is not hammered. */
const STABLE_SESSION_MS = 5000;

/**
 * @typedef {object} Owner
 * @property {() => Frame} login The next login, without its token.
 * @property {() => string} takeSpareToken Another tab's token, or nothing. Each is given once.
 * @property {(welcome?: Welcome) => void} onSession Without a welcome, the session is over.
 * @property {(frame: Frame) => void} onFrame
 * @property {(cause: Refusal) => void} onEnd
 */

/** Serves one session after another, in the tab that leads. */
export class Driver {
  #options;
  #owner;
  /** @type {Link | undefined} */
  #link;
  #isLoggedIn = false;
  #isStopped = false;
  #isTokenFresh = false;
  #stopWaiting = () => {};

  /**
   * @param {Options} options Its `token` is kept current.
   * @param {Owner} owner
   */
  constructor(options, owner) {
    this.#options = options;
    this.#owner = owner;
    // A browser throws at an address that it will not open, such as an insecure one on a secure page.
    this.#run().catch(({ message }) => this.#isStopped || owner.onEnd({ code: "bad_request", message }));
  }

  /**
   * @param {Frame} request
   * @returns {Promise<Frame>}
   */
  async ask(request) {
    return this.#link && this.#isLoggedIn ? this.#link.ask(request) : { error: DISCONNECTED };
  }

  /** Tests the link, or tries for a new one at once. */
  wake() {
    if (this.#isLoggedIn) this.#link?.ping();
    this.#stopWaiting();
  }

  stop() {
    this.#isStopped = true;
    this.#link?.end();
    this.#stopWaiting();
  }

  async #run() {
    for (let failures = 0; !this.#isStopped; failures++) {
      const began = Date.now();
      const { cause, wasLoggedIn } = await this.#serve();
      if (wasLoggedIn && Date.now() - began >= STABLE_SESSION_MS) failures = 0;
      // The kick may come from a late login of this browser's. A resume tells: another device's session refuses it.
      const doubtsKick = wasLoggedIn && cause.code === "kicked";
      const goesOn = passes(cause) || doubtsKick || (cause.code === "unauthorized" && (await this.#replaceToken()));
      if (this.#isStopped) return;
      if (!goesOn) return this.#owner.onEnd(cause);
      this.#owner.onSession();
      await new Promise((resolve) => {
        this.#stopWaiting = () => resolve(undefined);
        setTimeout(resolve, backoffMs(failures, cause));
      });
    }
  }

  /** @returns {Promise<{cause: Refusal, wasLoggedIn?: boolean}>} */
  async #serve() {
    const { url, token, replyTimeoutMs = 10_000 } = this.#options;
    const link = new Link(url, replyTimeoutMs, (frame) => {
      this.#owner.onFrame(frame);
      if (frame.message) link.tell({ ack: { seq: frame.message.seq } });
    });
    this.#link = link;
    const { welcome, error } = await link.ask({ login: { ...this.#owner.login(), token } });
    if (error) link.end(error);
    else {
      this.#isLoggedIn = true;
      this.#isTokenFresh = false;
      this.#owner.onSession(welcome);
    }
    const cause = await link.ended;
    this.#isLoggedIn = false;
    return { cause, wasLoggedIn: !error };
  }

  /** Says whether there is another token to try. */
  async #replaceToken() {
    let token = this.#owner.takeSpareToken();
    if (!token && !this.#isTokenFresh) {
      this.#isTokenFresh = true;
      token = (await this.#options.refreshToken?.().catch(() => "")) ?? "";
    }
    if (token) this.#options.token = token;
    return Boolean(token);
  }
}
