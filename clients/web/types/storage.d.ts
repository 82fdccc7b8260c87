export function randomId(): string;
/** JSON values in the browser's storage, under a prefix. Where that is blocked or full, the page keeps them. */
export class Shelf {
    /**
     * @param {string} prefix
     * @param {"localStorage" | "sessionStorage"} area
     */
    constructor(prefix: string, area?: "localStorage" | "sessionStorage");
    prefix: string;
    /**
     * @param {string} key
     * @returns {any}
     */
    get(key: string): any;
    /**
     * @param {string} key
     * @param {unknown} [value] Removes the key when left out.
     */
    set(key: string, value?: unknown): void;
    keys(): string[];
    #private;
}
