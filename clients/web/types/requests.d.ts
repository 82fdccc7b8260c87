/** Carries a client's requests from one session to the next. */
export class Requests {
    /** @param {Client} client */
    constructor(client: Client);
    /** @type {Connection | undefined} */
    connection: Connection | undefined;
    /**
     * Makes attempts while there is a connection, until one succeeds or is refused for good.
     * @param {() => Promise<Frame>} attempt
     * @param {string} [lane]
     * @returns {Promise<Frame>}
     */
    repeat(attempt: () => Promise<Frame>, lane?: string): Promise<Frame>;
    /** @param {Frame} request */
    once(request: Frame): Promise<Frame>;
    connected(): Promise<void>;
    #private;
}
import type { Connection } from "./connection.js";
import type { Frame } from "./types.js";
import type { Client } from "./client.js";
