/** @import {EngineerClient} from "../sdk/engineer.js" */
/** @import {User} from "../sdk/types.js" */
import { Emitter } from "../sdk/emitter.js";
import { t } from "./strings.js";

const GUEST = /^guest-([0-9a-f]{4})[0-9a-f]{16}$/;

/**
 * The names of customers and colleagues. One that is not known yet is fetched, and `change` follows.
 * @extends {Emitter<{change: undefined}>}
 */
export class People extends Emitter {
  #client;
  /** @type {Map<string, string>} Empty for an account that has no name. */
  #names = new Map();
  /** @type {Map<string, Promise<User | undefined>>} */
  #lookups = new Map();

  /** @param {EngineerClient} client */
  constructor(client) {
    super();
    this.#client = client;
  }

  /** @param {string} uid */
  nameOf(uid) {
    if (!this.#names.has(uid)) this.lookUp(uid);
    const guest = GUEST.exec(uid);
    return this.#names.get(uid) || (guest ? t("guest", guest[1].toUpperCase()) : uid);
  }

  /**
   * The account as it was when first asked for. A backend or a bot has none.
   * @param {string} uid
   */
  lookUp(uid) {
    const lookup = this.#lookups.get(uid) ?? this.fetch(uid).catch(() => undefined);
    this.#lookups.set(uid, lookup);
    return lookup;
  }

  /**
   * The account as it is now.
   * @param {string} uid
   */
  async fetch(uid) {
    const user = await this.#client.getUser(uid);
    this.learn(uid, user.profile?.name);
    return user;
  }

  /** @param {string} uid */
  forget(uid) {
    this.#names.delete(uid);
    this.#lookups.delete(uid);
  }

  /** @param {string} uid */
  learn(uid, name = "") {
    const isNews = name !== (this.#names.get(uid) ?? "");
    this.#names.set(uid, name);
    if (isNews) this.emit("change");
  }
}
