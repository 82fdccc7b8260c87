/** @import {Desk} from "./desk.js" */
import { h } from "../shared/dom.js";
import { Chime } from "./chime.js";
import { gist } from "./parts.js";
import { preferences } from "./preferences.js";
import { t } from "./strings.js";

/** Tells of what the engineer is not looking at: in the tab's title, to a screen reader, by sound and on the desktop. */
export class Notifier {
  #desk;
  #view;
  #title = document.title;
  #chime = new Chime();
  element = h("div", { class: "unseen announcements", "aria-live": "polite" });

  /**
   * @param {Desk} desk
   * @param {{current: () => string | undefined, open: (uid: string) => void}} view
   */
  constructor(desk, view) {
    this.#desk = desk;
    this.#view = view;
    desk.client.on("message", (message) => this.#alert(message.from, gist(message)));
    desk.tickets.on("gained", ({ uid, note, topic }) => this.#alert(uid, note ?? topic ?? t("assigned")));
    // Not when drawing, which a hidden tab does not do.
    desk.inbox.on("change", () => this.#showCount());
  }

  #showCount() {
    const { unread } = this.#desk.inbox;
    const title = unread ? `(${unread}) ${this.#title}` : this.#title;
    if (document.title !== title) document.title = title;
  }

  /**
   * @param {string} uid
   * @param {string} text
   */
  async #alert(uid, text) {
    const isCurrent = uid === this.#view.current();
    // What was there at sign-in is no news.
    if (!this.#desk.inbox.isLoaded || (isCurrent && document.hasFocus())) return;
    await this.#desk.people.lookUp(uid);
    const name = this.#desk.people.nameOf(uid);
    // The transcript announces its own.
    if (!isCurrent) this.element.replaceChildren(h("p", {}, `${name}: ${text}`));
    const { sound, notifications } = preferences();
    if (sound) this.#chime.play();
    if (notifications && !document.hasFocus()) this.#notify(uid, name, text);
  }

  /**
   * @param {string} uid
   * @param {string} name
   * @param {string} body
   */
  #notify(uid, name, body) {
    if (window.Notification?.permission !== "granted") return;
    try {
      // The tag makes one notification of those from several tabs.
      const notification = new Notification(name, { body, tag: `deskwire ${uid}`, silent: true });
      notification.onclick = () => {
        window.focus();
        this.#view.open(uid);
        notification.close();
      };
    } catch {
      // Android lets only a service worker notify.
    }
  }
}
