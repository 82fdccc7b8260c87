/** @import {Identity, UploadOptions} from "./types.js" */
import { CLOSED, DeskwireError, DISCONNECTED } from "./errors.js";

/**
 * @param {string} path
 * @param {string} server
 */
export const httpUrl = (path, server) => new URL(path, server.replace(/^ws/, "http")).href;

/**
 * Makes a new guest account. Keep it, because each address gets only a few.
 * @param {string} url The users' WebSocket port.
 * @returns {Promise<Identity>}
 */
export async function requestGuest(url) {
  const response = await fetch(httpUrl("/guest", url), { method: "POST" }).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  if (response?.ok && body) return body;
  throw new DeskwireError(body ?? DISCONNECTED);
}

/**
 * Not `fetch`, which reports no progress.
 * @param {string} url
 * @param {Blob} file
 * @param {UploadOptions} options
 * @returns {Promise<void>}
 */
export function put(url, file, { onProgress, signal }) {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw new DeskwireError(CLOSED);
    const request = new XMLHttpRequest();
    request.open("PUT", url);
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
    request.onloadend = () => {
      if (request.status === 200) resolve();
      else reject(new DeskwireError(request.response ?? (signal?.aborted ? CLOSED : DISCONNECTED)));
    };
    signal?.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}
