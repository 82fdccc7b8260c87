/** @import {Client} from "./client.js" */
/** @import {Connection} from "./connection.js" */
/** @import {Frame} from "./types.js" */
import { backoffMs, CLOSED, DeskwireError, passes } from "./errors.js";
import { Lanes } from "./ordering.js";

/** A larger frame would end the session, and each one after it. */
const FRAME_BYTES = 500 * 1024;

/** Carries a client's requests from one session to the next. */
export class Requests {
  #client;
  #lanes = new Lanes();
  /** @type {Connection | undefined} */
  connection;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
  }

  /**
   * Makes attempts while there is a connection, until one succeeds or is refused for good.
   * @param {() => Promise<Frame>} attempt
   * @param {string} [lane]
   * @returns {Promise<Frame>}
   */
  repeat(attempt, lane) {
    const start = async () => {
      for (let failures = 0; ; failures++) {
        await this.connected();
        try {
          return await attempt();
        } catch (error) {
          if (!(error instanceof DeskwireError && passes(error))) throw error;
          await new Promise((resolve) => setTimeout(resolve, backoffMs(failures, error)));
        }
      }
    };
    return lane ? this.#lanes.run(lane, start) : start();
  }

  /** @param {Frame} request */
  async once(request) {
    if (new Blob([JSON.stringify(request)]).size > FRAME_BYTES) throw new DeskwireError({ code: "too_large" });
    const reply = (await this.connection?.ask(request)) ?? { error: CLOSED };
    if (reply.error) throw new DeskwireError(reply.error);
    return reply;
  }

  async connected() {
    const client = this.#client;
    while (client.state !== "connected") {
      if (client.state === "closed") throw client.error ?? new DeskwireError(CLOSED);
      await new Promise((resolve) => {
        const stop = client.on("state", () => resolve(stop()));
      });
    }
  }
}
