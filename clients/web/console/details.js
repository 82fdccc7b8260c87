/** @import {Device, Ticket} from "../sdk/types.js" */
/** @import {Customer} from "./customer.js" */
/** @import {Desk} from "./desk.js" */
import { CROSS, h, icon, iconButton } from "../shared/dom.js";
import { formatTime } from "../shared/strings.js";
import { DESKTOP, PHONE } from "./icons.js";
import { avatar, statusPill, update } from "./parts.js";
import { t } from "./strings.js";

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
  #customer;
  #content = h("div");

  /**
   * @param {Desk} desk
   * @param {Customer} customer
   * @param {() => void} onDismiss
   */
  constructor(desk, customer, onDismiss) {
    this.#desk = desk;
    this.#customer = customer;
    this.dismissButton = iconButton(t("dismiss"), CROSS, onDismiss);
    this.element = h("aside", { class: "details", "aria-label": t("details") }, this.dismissButton, this.#content);
  }

  draw() {
    const { people, tickets } = this.#desk;
    const { uid, user, status, hasNoAccount } = this.#customer;
    const { profile: { name: _, ...profile } = {}, devices = [] } = user ?? {};
    const [name, ticket] = [people.nameOf(uid), tickets.of(uid)];
    update(
      this.#content,
      h("header", {}, avatar(uid, name), h("h2", { dir: "auto" }, name), status && statusPill(status)),
      hasNoAccount && h("p", { class: "hint" }, t("noAccount")),
      section(t("profile"), facts([[t("id"), uid], ...Object.entries(profile).sort()])),
      ticket && section(t("ticket"), facts(this.#ticketFacts(ticket))),
      devices.length > 0 && section(t("devices"), h("ul", {}, ...devices.map(device))),
    );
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
