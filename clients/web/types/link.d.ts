/** One WebSocket: matches replies to requests, and ends when an answer is overdue. */
export class Link {
    /**
     * @param {string} url
     * @param {number} timeoutMs
     * @param {(frame: Frame) => void} onFrame Gets what is sent unasked.
     */
    constructor(url: string, timeoutMs: number, onFrame: (frame: Frame) => void);
    /** @type {Promise<Refusal>} */
    ended: Promise<Refusal>;
    /**
     * Never rejects: a failure is a frame with `error`.
     * @param {Frame} request
     * @returns {Promise<Frame>}
     */
    ask(request: Frame): Promise<Frame>;
    /** @param {Frame} frame */
    tell(frame: Frame): Promise<void>;
    ping(): void;
    /** @param {Refusal} cause */
    end(cause?: Refusal): void;
    #private;
}
import type { Refusal } from "./types.js";
import type { Frame } from "./types.js";
