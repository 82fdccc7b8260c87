/** @import {Client} from "../sdk/client.js" */
/** @import {Child} from "../shared/dom.js" */
import { CROSS, h, iconButton, setText } from "../shared/dom.js";
import { t } from "./strings.js";

/**
 * Shows a modal dialog, which leaves the page when it closes.
 * @param {string} title
 * @param {Child[]} children
 */
export function showDialog(title, ...children) {
  const dismiss = iconButton(t("dismiss"), CROSS, () => dialog.close());
  // It comes last, so that the focus starts on the first field.
  const dialog = h("dialog", { class: "card", "aria-label": title }, h("h2", {}, title), ...children, dismiss);
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A dialog that does something to a ticket, and stays open to explain a refusal.
 * @param {Client} client
 * @param {string} action
 * @param {() => Promise<unknown>} perform
 * @param {Child[]} children
 */
export function showTicketForm(client, action, perform, ...children) {
  const problem = h("p", { class: "problem", role: "alert" });
  const submit = h("button", { class: "button primary" }, action);
  const cancel = h("button", { type: "button", class: "button", onclick: () => dialog.close() }, t("cancel"));
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    // A request cannot be called back, and would run whenever the connection returns.
    if (client.state !== "connected") return setText(problem, t("notConnected"));
    setText(problem, "");
    submit.disabled = cancel.disabled = true;
    await perform().then(
      () => dialog.close(),
      (error) => setText(problem, explain(error)),
    );
    submit.disabled = cancel.disabled = false;
  };
  const dialog = showDialog(action, h("form", { onsubmit }, ...children, problem, h("footer", {}, submit, cancel)));
  return dialog;
}

/** @param {{code: string, message: string}} error */
function explain({ code, message }) {
  if (code === "recipient_offline") return t("recipientOffline");
  return code === "not_found" || code === "forbidden" ? t("ticketGone") : t("refused", message);
}
