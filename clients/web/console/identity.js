// Who is signed in. It is kept for the browser, so that a new tab needs no sign-in.

/** @import {Client} from "../sdk/client.js" */
/** @import {Identity, Status} from "../sdk/types.js" */
import { Shelf } from "../sdk/storage.js";

const shelf = new Shelf("deskwire console ");

/** @returns {Identity | undefined} */
export const storedIdentity = () => shelf.get("identity");

/** @param {Identity} [identity] Nobody is signed in when it is left out. */
export const storeIdentity = (identity) => shelf.set("identity", identity);

/**
 * @param {string} uid
 * @returns {Status | undefined}
 */
export const storedStatus = (uid) => shelf.get(`status ${uid}`);

/**
 * @param {string} uid
 * @param {Status} [status]
 */
export const storeStatus = (uid, status) => shelf.set(`status ${uid}`, status);

/**
 * Reloads, so that nothing of the customers stays in the page.
 * @param {Client} client
 */
export async function signOut(client) {
  if (storedIdentity()?.uid === client.uid) storeIdentity();
  storeStatus(client.uid);
  await client.logout();
  location.reload();
}
