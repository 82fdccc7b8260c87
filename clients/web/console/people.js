/** @import {EngineerClient} from "../sdk/engineer.js" */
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
  /** @type {Map<string, Promise<boolean>>} */
  #roles = new Map();

  /** @param {EngineerClient} client */
  constructor(client) {
    super();
    this.#client = client;
  }

  /** @param {string} uid */
  nameOf(uid) {
    if (!this.#names.has(uid)) {
      this.#names.set(uid, "");
      // A backend or a bot has no account, and goes by its uid.
      this.fetch(uid).catch(() => {});
    }
    const guest = GUEST.exec(uid);
    return this.#names.get(uid) || (guest ? t("guest", guest[1].toUpperCase()) : uid);
  }

  /** @param {string} uid */
  isEngineer(uid) {
    const ask = async () => Boolean((await this.fetch(uid).catch(() => undefined))?.engineer);
    const answer = this.#roles.get(uid) ?? ask();
    this.#roles.set(uid, answer);
    return answer;
  }

  /** @param {string} uid */
  async fetch(uid) {
    const user = await this.#client.getUser(uid);
    this.learn(uid, user.profile?.name);
    return user;
  }

  /** @param {string} uid */
  learn(uid, name = "") {
    const isNews = name !== (this.#names.get(uid) ?? "");
    this.#names.set(uid, name);
    if (isNews) this.emit("change");
  }
}
