/** @import {Refusal} from "./types.js" */

/** @type {Refusal} */
export const DISCONNECTED = { code: "disconnected", message: "there is no connection to the server" };

/** @type {Refusal} */
export const CLOSED = { code: "closed", message: "the client is closed" };

export class DeskwireError extends Error {
  /** @param {Refusal} refusal */
  constructor({ code, message, retry_after_ms = 0 }) {
    super(message ?? code);
    this.name = "DeskwireError";
    /** One of the protocol's codes, or `disconnected`, `expired`, `revoked` or `closed`. */
    this.code = code;
    this.retry_after_ms = retry_after_ms;
  }
}

/**
 * Whether trying again can help.
 * @param {Refusal} refusal
 */
export const passes = ({ code }) => ["disconnected", "unavailable", "rate_limited"].includes(code);

/**
 * The server's wait, plus a random share of a doubling window, so that clients do not return together.
 * @param {number} failures
 * @param {Refusal} refusal
 */
export const backoffMs = (failures, { retry_after_ms = 0 }) =>
  retry_after_ms + Math.random() * Math.min(250 * 2 ** failures, 15_000);
