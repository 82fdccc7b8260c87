/** @import {Ticket} from "../sdk/types.js" */
/** @import {Desk} from "./desk.js" */
import { h } from "../shared/dom.js";
import { field } from "../shared/page.js";
import { showTicketForm } from "./dialog.js";
import { t } from "./strings.js";

/** The server takes 1,024 bytes, and a character has up to three. */
const NOTE_CHARACTERS = 340;
const BY_AVAILABILITY = ["STATUS_ONLINE", "STATUS_BUSY", "STATUS_AWAY"];

/**
 * @param {Desk} desk
 * @param {Ticket} ticket
 */
export function askToClose({ client, people, tickets }, { ticket_id, uid }) {
  const close = async () => tickets.note(await client.closeTicket(ticket_id));
  showTicketForm(client, t("closeTicket"), close, h("p", {}, t("closeHint", people.nameOf(uid))));
}

/**
 * @param {Desk} desk
 * @param {Ticket} ticket
 */
export function askToTransfer(desk, ticket) {
  const to = h("select", {}, h("option", { value: "" }, t("aQueue")));
  const queue = h("input", { value: ticket.queue, list: "queues", placeholder: t("defaultQueue") });
  const queues = h("datalist", { id: "queues" });
  const note = h("textarea", { rows: 3, maxlength: NOTE_CHARACTERS, placeholder: t("noteHint") });
  const queueField = field(t("queueName"), queue);
  const fitFields = () => queueField.toggleAttribute("hidden", Boolean(to.value));
  to.addEventListener("change", fitFields);
  const transfer = async () => {
    const destination = to.value ? { to: to.value } : { queue: queue.value.trim() };
    desk.tickets.note(await desk.client.transfer(ticket, { ...destination, note: note.value.trim() }));
  };
  const fields = [field(t("transferTo"), to), queueField, queues, field(t("note"), note)];
  showTicketForm(desk.client, t("transfer"), transfer, ...fields);

  // Without the roster, a queue can still be named.
  findColleagues(desk).then(
    (colleagues) => {
      const options = colleagues.map(({ uid, status = "STATUS_OFFLINE" }) =>
        h("option", { value: uid }, `${desk.people.nameOf(uid)} · ${t(status)}`),
      );
      if (options.length) to.append(h("optgroup", { label: t("engineers") }, ...options));
      const served = new Set(colleagues.flatMap((colleague) => colleague.queues ?? []));
      queues.append(...[...served].map((value) => h("option", { value })));
    },
    () => {},
  );
}

/**
 * The other connected engineers, the most available first.
 * @param {Desk} desk
 */
async function findColleagues({ client, people }) {
  const others = (await client.watchEngineers()).filter(({ uid }) => uid !== client.uid);
  const colleagues = await Promise.all(others.map(({ uid }) => people.fetch(uid)));
  const rank = (/** @type {{status?: string}} */ { status = "" }) => BY_AVAILABILITY.indexOf(status);
  return colleagues.sort((a, b) => rank(a) - rank(b) || people.nameOf(a.uid).localeCompare(people.nameOf(b.uid)));
}
