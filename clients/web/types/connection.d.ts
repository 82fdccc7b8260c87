export function markLogout(shelf: Shelf): void;
/** The one connection of an account in this browser, which looks the same from every tab. */
export class Connection {
    /**
     * @param {Options} options Its `token` and `status` are kept current.
     * @param {Shelf} shelf
     * @param {Listener} listener
     */
    constructor(options: Options, shelf: Shelf, listener: Listener);
    open(): void;
    /**
     * One attempt. Never rejects: a failure is a frame with `error`.
     * @param {Frame} request
     * @returns {Promise<Frame>}
     */
    ask(request: Frame): Promise<Frame>;
    /**
     * For this tab only.
     * @param {Refusal} cause
     */
    close(cause?: Refusal): void;
    #private;
}
export type Session = Welcome & {
    id: string;
};
export type Listener = {
    onSession: (welcome?: Welcome) => void;
    onFrame: (frame: Frame) => void;
    onEnd: (cause: Refusal) => void;
};
import type { Shelf } from "./storage.js";
import type { Frame } from "./types.js";
import type { Refusal } from "./types.js";
import type { Options } from "./types.js";
import type { Welcome } from "./types.js";
