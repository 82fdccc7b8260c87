/** @import {ConversationSummary, Ticket} from "./types.js" */
import { Client } from "./client.js";

/** An engineer's client, for the ServiceCenter's WebSocket port. */
export class EngineerClient extends Client {
  /**
   * Hands a ticket to a connected engineer, or else to a queue, after what has been written to its user.
   * @param {Ticket} ticket
   * @param {{to?: string, queue?: string, note?: string}} destination
   * @returns {Promise<Ticket>}
   */
  async transfer({ ticket_id, uid }, destination) {
    return (await this.request({ transfer: { ticket_id, ...destination } }, `to ${uid}`)).ticket;
  }

  /**
   * The most recently active first. Those of one's own tickets are always included.
   * @param {number} [limit]
   * @returns {Promise<ConversationSummary[]>}
   */
  async listConversations(limit) {
    return (await this.request({ list_conversations: { limit } })).conversations.conversations ?? [];
  }
}
