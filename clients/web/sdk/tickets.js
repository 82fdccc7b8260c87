/** @import {Ticket} from "./types.js" */

/**
 * Above 0 if `a` is the later state of a user's tickets. The time comes before the version, because it keeps rising
 * when the store has lost writes. Two that are level may differ in `position`.
 * @param {Ticket} a
 * @param {Ticket} b
 */
export const compareTickets = (a, b) =>
  Number(a.ticket_id) - Number(b.ticket_id) || a.changed_at - b.changed_at || a.version - b.version;
