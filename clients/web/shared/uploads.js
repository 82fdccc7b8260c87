/** @import {Conversation} from "../sdk/conversation.js" */
import { failure, t } from "./chat-strings.js";
import { CROSS, fill, h, iconButton } from "./dom.js";

/** The files of one conversation that are on their way, or have failed. It may outlive a composer. */
export class Uploads {
  #onChange;
  element = h("div", { class: "uploads", "aria-live": "polite" });

  /** @param {() => void} [onChange] Called when `hasFailure` may have changed. */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  get isEmpty() {
    return !this.element.firstChild;
  }

  get hasFailure() {
    return Boolean(this.element.querySelector(".failure"));
  }

  /**
   * @param {Conversation} conversation
   * @param {File} file
   */
  async add(conversation, file) {
    const cancel = new AbortController();
    const progress = h("progress", { "aria-label": file.name });
    const name = h("bdi", {}, file.name);
    const drop = () => {
      cancel.abort();
      row.remove();
      this.#onChange?.();
    };
    const remove = iconButton(t("remove"), CROSS, drop);
    const row = this.element.appendChild(h("div", { class: "upload" }, name, progress, remove));
    try {
      const onProgress = (/** @type {number} */ fraction) => progress.setAttribute("value", `${fraction}`);
      await conversation.sendFile(file, { onProgress, signal: cancel.signal });
      row.remove();
    } catch (/** @type {any} */ error) {
      const onclick = () => {
        drop();
        this.add(conversation, file);
      };
      const retry = error.code !== "too_large" && h("button", { class: "link", onclick }, t("retry"));
      fill(row, name, h("span", { class: "failure" }, failure(error.code)), retry, remove);
      this.#onChange?.();
    }
  }
}
