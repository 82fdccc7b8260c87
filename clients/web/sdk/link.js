/** @import {Frame, Refusal} from "./types.js" */
import { DISCONNECTED } from "./errors.js";

const PING_INTERVAL_MS = 25_000;

/** One WebSocket: matches replies to requests, and ends when an answer is overdue. */
export class Link {
  #socket;
  #opened;
  #onFrame;
  #timeoutMs;
  /** @type {Map<number, (reply: Frame) => void>} */
  #waiting = new Map();
  #lastId = 0;
  #deadline = 0;
  #hasEnded = false;
  #pinger;
  /** @type {(cause: Refusal) => void} */
  #settle = () => {};
  /** @type {Promise<Refusal>} */
  ended = new Promise((resolve) => {
    this.#settle = resolve;
  });

  /**
   * @param {string} url
   * @param {number} timeoutMs
   * @param {(frame: Frame) => void} onFrame Gets what is sent unasked.
   */
  constructor(url, timeoutMs, onFrame) {
    this.#timeoutMs = timeoutMs;
    this.#onFrame = onFrame;
    this.#socket = new WebSocket(url.replace(/^http/, "ws"));
    // A hidden tab may ping late. The browser's own pongs keep the session meanwhile.
    this.#pinger = setInterval(() => this.ping(), PING_INTERVAL_MS);
    this.#opened = new Promise((resolve) => this.#socket.addEventListener("open", resolve));
    this.#socket.onmessage = ({ data }) => this.#receive(withNumbers(JSON.parse(data)));
    this.#socket.onclose = () => this.end();
  }

  /**
   * Never rejects: a failure is a frame with `error`.
   * @param {Frame} request
   * @returns {Promise<Frame>}
   */
  ask(request) {
    if (this.#hasEnded) return Promise.resolve({ error: DISCONNECTED });
    const id = ++this.#lastId;
    this.tell({ id, ...request });
    this.#expectAnswer();
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  /** @param {Frame} frame */
  async tell(frame) {
    await this.#opened;
    const isOpen = !this.#hasEnded && this.#socket.readyState === WebSocket.OPEN;
    if (isOpen) this.#socket.send(JSON.stringify(frame, wellFormed));
  }

  ping() {
    this.ask({ ping: {} });
  }

  /** @param {Refusal} cause */
  end(cause = DISCONNECTED) {
    this.#hasEnded = true;
    clearInterval(this.#pinger);
    clearTimeout(this.#deadline);
    this.#socket.onmessage = this.#socket.onclose = null;
    // Closing a socket that is still opening would log an error.
    this.#socket.onopen = () => this.#socket.close();
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.close();
    this.#settle(cause);
    this.#answerAll(DISCONNECTED);
  }

  /** @param {Refusal} error */
  #answerAll(error) {
    for (const resolve of this.#waiting.values()) resolve({ error });
    this.#waiting.clear();
  }

  #expectAnswer() {
    this.#deadline ||= setTimeout(() => {
      this.#socket.close();
      this.end();
    }, this.#timeoutMs);
  }

  /** @param {Frame} frame */
  #receive({ id, ...frame }) {
    const { goodbye, error } = frame;
    clearTimeout(this.#deadline);
    this.#deadline = 0;
    if (goodbye) return this.end({ ...goodbye, code: goodbye.reconnect ? DISCONNECTED.code : goodbye.reason });
    if (error?.code === "kicked") return this.end(error);
    // The server could not read a request, and closes. Repeating it would end every later session too.
    if (error && !id) this.#answerAll(error);
    else if (!id) this.#onFrame(frame);
    this.#waiting.get(id)?.(frame);
    this.#waiting.delete(id);
    if (this.#waiting.size) this.#expectAnswer();
  }
}

/**
 * Half an emoji is not UTF-8, so the server could not read the frame.
 * @param {string} _key
 * @param {unknown} value
 */
const wellFormed = (_key, value) => (typeof value === "string" ? value.toWellFormed() : value);

/**
 * ProtoJSON writes times and sizes as strings.
 * @param {Frame} object
 */
function withNumbers(object) {
  for (const [key, value] of Object.entries(object)) {
    if (key.endsWith("_at") || key === "size") object[key] = Number(value);
    else if (typeof value === "object" && key !== "profile") withNumbers(value);
  }
  return object;
}
