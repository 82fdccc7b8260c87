/** @import {Client} from "../sdk/client.js" */
/** @import {Settings} from "./mount.js" */
import { Conversation } from "../sdk/conversation.js";
import { Composer } from "../shared/composer.js";
import { h } from "../shared/dom.js";
import { Transcript } from "../shared/transcript.js";
import { t } from "./strings.js";
import { TicketCard } from "./ticket.js";

/** All of the widget that belongs to one account. */
export class Chat {
  /**
   * @param {Client} client
   * @param {Settings} settings
   * @param {() => void} onChange
   */
  constructor(client, { title = t("title"), greeting = t("greeting") }, onChange) {
    this.client = client;
    this.conversation = new Conversation(client);
    this.conversation.on("change", onChange);
    this.card = new TicketCard(client, onChange);
    this.element = h("div", { class: "chat" });

    const intro = h("div", { class: "intro" }, h("h3", {}, t("hello")), h("p", {}, greeting));
    this.transcript = new Transcript(this.conversation, { intro, nameOf: (uid) => uid || title });
    this.composer = new Composer(this.conversation, { dropZone: this.element });
    this.element.append(this.transcript.element, this.card.element, this.composer.element);
  }

  /** What has been written and not sent, which is then forgotten here. */
  abandon() {
    const texts = [...this.conversation.unsent.map(({ text }) => text), this.conversation.draft];
    this.transcript.close();
    this.conversation.close();
    this.element.remove();
    this.client.logout();
    return texts.filter(Boolean).join("\n");
  }
}
