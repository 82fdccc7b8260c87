// How conversations, waiting tickets and found messages read in a list.

/** @import {Message, Ticket} from "../sdk/types.js" */
/** @import {Desk} from "./desk.js" */
/** @import {Row} from "./row-list.js" */
/** @import {Thread} from "./thread.js" */
import { draftKey } from "../sdk/conversation.js";
import { gist, shortTime } from "./parts.js";
import { t } from "./strings.js";

/** Characters shown before a match, few enough to leave the match in view. */
const LEAD = 16;

/**
 * @param {Desk} desk
 * @param {Thread[]} threads
 * @param {string} [current] The uid of the open conversation.
 * @returns {Row[]}
 */
export function threadRows(desk, threads, current) {
  const { shelf } = desk.client;
  // One look into the storage, and not one for each row.
  const stored = new Set(shelf.keys());
  return threads.map((thread) => {
    const { uid, last, unread } = thread;
    const isCurrent = uid === current;
    const draft = !isCurrent && !unread && stored.has(draftKey(uid)) ? shelf.get(draftKey(uid)) : "";
    const time = last ? shortTime(last.sent_at) : "";
    return { uid, name: desk.people.nameOf(uid), time, unread, isCurrent, ...threadPreview(desk, thread, draft) };
  });
}

/**
 * @param {Desk} desk
 * @param {Thread} thread
 * @param {string} draft
 * @returns {Pick<Row, "preview" | "mood">}
 */
function threadPreview({ client, tickets, uploads }, { uid, last, typesUntil }, draft) {
  const hasFailure = uploads.get(uid)?.hasFailure || client.unsent.some(({ to, error }) => error && to === uid);
  if (hasFailure) return { preview: t("notSent"), mood: "failed" };
  if (typesUntil > Date.now()) return { preview: t("typing"), mood: "typing" };
  if (draft) return { preview: t("draft", gist({ text: draft })), mood: "draft" };
  if (!last) return { preview: tickets.of(uid)?.topic ?? "" };
  return { preview: last.from === client.uid ? t("you", gist(last)) : gist(last) };
}

/**
 * @param {Desk} desk
 * @param {Ticket} ticket
 * @param {boolean} isCurrent
 * @returns {Row}
 */
export function waitingRow({ people }, { uid, position = 1, queue, topic, queued_at, opened_at }, isCurrent) {
  const minutes = Math.max(1, Math.ceil((Date.now() - (queued_at ?? opened_at)) / 60_000));
  const time = minutes < 120 ? t("minutes", minutes) : t("hours", Math.floor(minutes / 60));
  const preview = [t("place", position), queue, topic].filter(Boolean).join(" · ");
  return { uid, name: people.nameOf(uid), time, preview, isCurrent };
}

/**
 * @param {Desk} desk
 * @param {string} uid Whose conversation the message is in.
 * @param {Message} message
 * @param {string} query
 * @returns {Row}
 */
export function foundRow({ people }, uid, { message_id, text = "", sent_at }, query) {
  const start = Math.max(0, text.toLowerCase().indexOf(query.toLowerCase()));
  const end = start + query.length;
  const before = start > LEAD ? `…${text.slice(start - LEAD, start)}` : text.slice(0, start);
  return {
    uid,
    messageId: message_id,
    name: people.nameOf(uid),
    time: shortTime(sent_at),
    preview: [before, text.slice(start, end), text.slice(end, end + 100)],
  };
}
