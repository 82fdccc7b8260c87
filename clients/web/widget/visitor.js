/** @import {Identity} from "../sdk/types.js" */
/** @import {Settings} from "./mount.js" */
import { requestGuest } from "../sdk/http.js";
import { Shelf } from "../sdk/storage.js";

/** Finds out who the visitor is: whom the site vouches for, or else a guest. */
export class Visitor {
  #settings;
  #shelf;
  #tabShelf;
  isGuest = false;

  /** @param {Settings} settings */
  constructor(settings) {
    this.#settings = settings;
    this.#shelf = new Shelf(`deskwire ${new URL(settings.url).host}:`);
    this.#tabShelf = new Shelf(this.#shelf.prefix, "sessionStorage");
  }

  /** @returns {boolean} It stays so from page to page in one tab. */
  get hasChatOpen() {
    return this.#tabShelf.get("open") ?? false;
  }

  set hasChatOpen(isOpen) {
    this.#tabShelf.set("open", isOpen || undefined);
  }

  /**
   * @param {boolean} mayRegister Whether to make a guest account if there is none.
   * @returns {Promise<Identity | undefined>}
   */
  async identify(mayRegister) {
    const { uid, token, url } = this.#settings;
    const vouched = uid && token ? { uid, token } : await this.askSite();
    this.isGuest = !vouched;
    if (vouched) return vouched;
    if (mayRegister && !this.#shelf.get("guest")) {
      const guest = await requestGuest(url);
      // Another tab may have been faster.
      this.#shelf.set("guest", this.#shelf.get("guest") ?? guest);
    }
    return this.#shelf.get("guest");
  }

  /** @returns {Promise<Identity | undefined>} Nothing if the visitor is not signed in there. */
  async askSite() {
    const { identityUrl } = this.#settings;
    if (!identityUrl) return;
    const ask = (/** @type {RequestCredentials} */ credentials) =>
      fetch(identityUrl, { cache: "no-store", credentials });
    // An address on another origin may allow only requests without cookies.
    const response = await ask("include").catch(() => ask("same-origin"));
    if (!response.ok && response.status !== 401) throw new Error(`data-identity-url answered ${response.status}`);
    return response.status === 200 ? response.json() : undefined;
  }

  /** @param {string} uid */
  forgetGuest(uid) {
    if (this.#shelf.get("guest")?.uid === uid) this.#shelf.set("guest");
  }
}
