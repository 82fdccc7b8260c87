export function hasExpired({ written_at }: Unsent): boolean;
/** Messages without a receipt, kept through a reload. Each has its own key, so that tabs never overwrite each other. */
export class Outbox {
    /**
     * @param {string} prefix
     * @param {() => void} onChange
     */
    constructor(prefix: string, onChange: () => void);
    /** @type {Unsent[]} */
    messages: Unsent[];
    /** Takes in what other tabs and earlier pages have left. */
    load(): void;
    /**
     * @param {Content} content
     * @param {string} [queue] Kept with it, since a page with another may be the one to send it.
     * @returns {Unsent}
     */
    add({ to, client_id, text, content_type, data, attachment }: Content, queue?: string): Unsent;
    /**
     * @param {string} clientId
     * @param {Unsent} [message] Removes it when left out.
     */
    put(clientId: string, message?: Unsent): void;
    #private;
}
import type { Unsent } from "./types.js";
import type { Content } from "./types.js";
