/** @import {Settings} from "./mount.js" */
import { Client } from "../sdk/client.js";
import { fill, h, icon, iconButton, isComposing, setText } from "../shared/dom.js";
import { Chat } from "./chat.js";
import { t } from "./strings.js";
import { Visitor } from "./visitor.js";

const BUBBLE = "M12 20.5a8.5 8.5 0 1 0-7.5-4.5l-1 4.5 4.5-1a8.5 8.5 0 0 0 4 1M8.5 10.5h7m-7 3.5h4";
const DOWN = "m6 9 6 6 6-6";

/** The launcher, and the panel that it opens. */
export class Widget {
  #settings;
  #visitor;
  /** @type {Chat | undefined} */
  #chat;
  #identifying = Promise.resolve();
  #hasFailed = false;
  /** What an expired guest had not sent. */
  #leftOver = "";
  #badge = h("span", { class: "badge", "aria-hidden": "true" });
  #unread = h("span", { class: "unseen", id: "unread", role: "status" });
  #subtitle = h("p", { role: "status" });
  #notice = h("span", { role: "alert" });
  #remedy = h("button", { class: "link", onclick: () => this.#recover() });
  #banner = h("div", { class: "banner" }, this.#notice, this.#remedy);
  #end = h("button", { class: "end", onclick: () => this.#chat?.card.askToEnd(true) }, t("end"));
  #launcher = h("button", {
    class: "launcher",
    "aria-label": t("launch"),
    "aria-describedby": "unread",
    onclick: () => (this.#panel.hidden ? this.open() : this.close()),
  });
  #panel = h("section", {
    class: "panel",
    role: "dialog",
    tabindex: -1,
    hidden: true,
    onkeydown: (event) => event.key === "Escape" && !isComposing(event) && this.close(),
  });

  /** @param {Settings} settings */
  constructor(settings) {
    this.#settings = settings;
    this.#visitor = new Visitor(settings);
    const { title = t("title") } = settings;
    const heading = h("div", {}, h("h2", {}, title), this.#subtitle);
    const minimize = iconButton(t("minimize"), DOWN, () => this.close());
    const header = h("header", {}, h("span", { class: "avatar" }, icon(BUBBLE)), heading, this.#end, minimize);
    fill(this.#panel, header, this.#banner).ariaLabel = title;
    this.elements = [fill(this.#launcher, icon(BUBBLE), icon(DOWN), this.#badge), this.#panel, this.#unread];
  }

  /** A known visitor is connected at once, for the unread badge. */
  start() {
    this.#show(this.#visitor.hasChatOpen);
  }

  open() {
    this.#show(true);
    (this.#chat?.composer ?? this.#panel).focus();
  }

  close() {
    this.#show(false);
    this.#launcher.focus();
  }

  /** @param {boolean} isOpen */
  #show(isOpen) {
    this.#panel.hidden = !isOpen;
    this.#visitor.hasChatOpen = isOpen;
    this.#identify();
  }

  #recover() {
    if (this.#chat) this.#chat.client.connect().catch(() => {});
    else this.#identify();
    (this.#chat?.composer ?? this.#panel).focus();
  }

  #identify() {
    this.#hasFailed = false;
    this.#draw();
    this.#identifying = this.#identifying
      .then(() => (this.#chat ? undefined : this.#startChat()))
      .catch((error) => {
        console.warn("Deskwire:", error.message);
        this.#hasFailed = true;
        this.#draw();
      });
  }

  async #startChat() {
    const identity = await this.#visitor.identify(!this.#panel.hidden);
    if (!identity) return;
    const { uid, token } = identity;
    const refreshToken = async () => {
      const fresh = await this.#visitor.askSite();
      return fresh?.uid === uid ? fresh.token : "";
    };
    const { url, queue } = this.#settings;
    const client = new Client({ url, uid, token, refreshToken, queue });
    const chat = new Chat(client, this.#settings, () => this.#draw());
    this.#chat = chat;
    this.#panel.append(chat.element);
    if (this.#leftOver) chat.composer.write(this.#leftOver);
    this.#leftOver = "";
    if (this.#panel.matches(":focus")) chat.composer.focus();
    client.on("state", () => {
      const isGone = ["unauthorized", "revoked"].includes(client.error?.code ?? "");
      if (isGone && this.#visitor.isGuest) this.#replaceGuest(chat);
      this.#draw();
    });
    // The banner shows a refusal.
    client.connect().catch(() => {});
  }

  /** @param {Chat} chat */
  #replaceGuest(chat) {
    if (chat.element.matches(":focus-within")) this.#panel.focus();
    this.#visitor.forgetGuest(chat.client.uid);
    this.#leftOver = chat.abandon();
    this.#chat = undefined;
    this.#identify();
  }

  #draw() {
    const unread = this.#panel.hidden ? (this.#chat?.conversation.unread ?? 0) : 0;
    setText(this.#badge, unread > 9 ? "9+" : `${unread || ""}`);
    setText(this.#unread, unread ? t("unread", unread) : "");
    this.#launcher.ariaExpanded = `${!this.#panel.hidden}`;

    const state = this.#chat?.client.state ?? (this.#hasFailed ? "closed" : "connecting");
    this.#panel.dataset.state = state;
    this.#end.hidden = !(state === "connected" && this.#chat?.card.isOpen);
    setText(
      this.#subtitle,
      state === "connected" ? this.#progress() : t(state === "closed" ? "offline" : "connecting"),
    );
    const [notice = "", remedy = ""] =
      state === "closed" ? this.#trouble() : state === "reconnecting" ? [t(state)] : [];
    setText(this.#notice, notice);
    setText(this.#remedy, remedy);
    this.#remedy.hidden = !remedy;
  }

  #progress() {
    const ticket = this.#chat?.card.ticket;
    if (ticket?.state === "TICKET_STATE_ASSIGNED") return t("assigned", ticket.engineer ?? "");
    return t(ticket?.state === "TICKET_STATE_QUEUED" ? "waiting" : "ready");
  }

  /** Why there is no connection, and the name of the button that may help. */
  #trouble() {
    const code = this.#chat?.client.error?.code;
    if (code === "kicked") return [t("kicked"), t("resume")];
    return code === "unauthorized" || code === "revoked" ? [t("signedOut")] : [t("unavailable"), t("retry")];
  }
}
