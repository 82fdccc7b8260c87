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
    /**
     * @param {Options} options Its `token` is kept current.
     * @param {Owner} owner
     */
    constructor(options: Options, owner: Owner);
    /**
     * @param {Frame} request
     * @returns {Promise<Frame>}
     */
    ask(request: Frame): Promise<Frame>;
    /** Tests the link, or tries for a new one at once. */
    wake(): void;
    stop(): void;
    #private;
}
export type Owner = {
    /**
     * The next login, without its token.
     */
    login: () => Frame;
    /**
     * Another tab's token, or nothing. Each is given once.
     */
    takeSpareToken: () => string;
    /**
     * Without a welcome, the session is over.
     */
    onSession: (welcome?: Welcome) => void;
    onFrame: (frame: Frame) => void;
    onEnd: (cause: Refusal) => void;
};
import type { Frame } from "./types.js";
import type { Options } from "./types.js";
import type { Welcome } from "./types.js";
import type { Refusal } from "./types.js";
