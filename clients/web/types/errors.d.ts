/** @import {Refusal} from "./types.js" */
/** @type {Refusal} */
export const DISCONNECTED: Refusal;
/** @type {Refusal} */
export const CLOSED: Refusal;
export class DeskwireError extends Error {
    /** @param {Refusal} refusal */
    constructor({ code, message, retry_after_ms }: Refusal);
    /** One of the protocol's codes, or `disconnected`, `expired`, `revoked` or `closed`. */
    code: string;
    retry_after_ms: number;
}
export function passes({ code }: Refusal): boolean;
export function backoffMs(failures: number, { retry_after_ms }: Refusal): number;
import type { Refusal } from "./types.js";
