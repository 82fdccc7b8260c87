/** @import {Device, Ticket, User} from "../sdk/types.js" */
/** @import {Desk} from "./desk.js" */
import { CROSS, h, icon, iconButton } from "../shared/dom.js";
import { formatTime } from "../shared/strings.js";
import { DESKTOP, PHONE } from "./icons.js";
import { avatar, statusPill, update } from "./parts.js";
import { t } from "./strings.js";

/** Nothing tells an engineer when a customer comes or goes. */
const REFRESH_MS = 5000;

/** @type {Record<string, string>} */
const PLATFORMS = {
  PLATFORM_WINDOWS: "Windows",
  PLATFORM_LINUX: "Linux",
  PLATFORM_MACOS: "macOS",
  PLATFORM_WEB: "Web",
  PLATFORM_UWP: "UWP",
  PLATFORM_ANDROID: "Android",
  PLATFORM_IOS: "iOS",
};

/** @typedef {[label: string, value: string | HTMLElement | false | 0 | undefined]} Fact */

/** A customer's profile, ticket and devices. */
export class Details {
  #desk;
  #uid;
  #onChange;
  #timer = 0;
  #isClosed = false;
  #hasNoAccount = false;
  #content = h("div");
  /** @type {User | undefined} */
  user;

  /**
   * @param {Desk} desk
   * @param {string} uid
   * @param {{onChange: () => void, onDismiss: () => void}} owner
   */
  constructor(desk, uid, { onChange, onDismiss }) {
    this.#desk = desk;
    this.#uid = uid;
    this.#onChange = onChange;
    this.dismissButton = iconButton(t("dismiss"), CROSS, onDismiss);
    this.element = h("aside", { class: "details", "aria-label": t("details") }, this.dismissButton, this.#content);
    this.#refresh();
  }

  close() {
    this.#isClosed = true;
    clearTimeout(this.#timer);
  }

  draw() {
    const { people, tickets } = this.#desk;
    const uid = this.#uid;
    const { profile: { name: _, ...profile } = {}, devices = [], status } = this.user ?? {};
    const [name, ticket] = [people.nameOf(uid), tickets.of(uid)];
    update(
      this.#content,
      h("header", {}, avatar(uid, name), h("h2", { dir: "auto" }, name), this.user && statusPill(status)),
      this.#hasNoAccount && h("p", { class: "hint" }, t("noAccount")),
      section(t("profile"), facts([[t("id"), uid], ...Object.entries(profile).sort()])),
      ticket && section(t("ticket"), facts(this.#ticketFacts(ticket))),
      devices.length > 0 && section(t("devices"), h("ul", {}, ...devices.map(device))),
    );
  }

  async #refresh() {
    try {
      this.user = await this.#desk.people.fetch(this.#uid);
      if (this.user.ticket) this.#desk.tickets.note(this.user.ticket);
      this.#hasNoAccount = false;
    } catch (/** @type {any} */ error) {
      this.user = undefined;
      this.#hasNoAccount = error.code === "not_found";
    }
    if (this.#isClosed) return;
    this.#timer = setTimeout(() => this.#refresh(), REFRESH_MS);
    this.#onChange();
  }

  /**
   * @param {Ticket} ticket
   * @returns {Fact[]}
   */
  #ticketFacts({ topic, queue, engineer, opened_at, closed_at, stars }) {
    return [
      [t("topic"), topic],
      [t("queue"), queue ?? t("defaultQueue")],
      [t("engineer"), engineer && this.#desk.people.nameOf(engineer)],
      [t("opened"), dateAndTime(opened_at)],
      [t("closedAt"), closed_at && dateAndTime(closed_at)],
      [t("rating"), stars && rating(stars)],
    ];
  }
}

/**
 * @param {string} title
 * @param {HTMLElement} content
 */
const section = (title, content) => h("section", {}, h("h3", {}, title), content);

/** @param {Fact[]} pairs Those without a value are left out. */
const facts = (pairs) =>
  h("dl", {}, ...pairs.flatMap(([label, value]) => (value ? [h("dt", {}, label), h("dd", {}, value)] : [])));

/** @param {number} at */
const dateAndTime = (at) => formatTime(at, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });

/** @param {number} stars */
const rating = (stars) =>
  h("span", { class: "rating", role: "img", "aria-label": t("stars", stars) }, "★".repeat(stars).padEnd(5, "☆"));

/** @param {Device} device */
function device({ platform, status, address, channel_id, login_at, pushable }) {
  const lines = [channel_id, address, login_at && t("signedIn", dateAndTime(login_at)), pushable && t("pushable")];
  return h(
    "li",
    { class: "device" },
    icon(/ANDROID|IOS/.test(platform) ? PHONE : DESKTOP),
    h("strong", {}, PLATFORMS[platform] ?? platform),
    statusPill(status),
    ...lines.flatMap((line) => (line ? h("p", {}, line) : [])),
  );
}
