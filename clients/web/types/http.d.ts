/**
 * Makes a new guest account. Keep it, because each address gets only a few.
 * @param {string} url The users' WebSocket port.
 * @returns {Promise<Identity>}
 */
export function requestGuest(url: string): Promise<Identity>;
/**
 * Not `fetch`, which reports no progress.
 * @param {string} url
 * @param {Blob} file
 * @param {UploadOptions} options
 * @returns {Promise<void>}
 */
export function put(url: string, file: Blob, { onProgress, signal }: UploadOptions): Promise<void>;
export function httpUrl(path: string, server: string): string;
import type { Identity } from "./types.js";
import type { UploadOptions } from "./types.js";
