/** An engineer's client, for the ServiceCenter's WebSocket port. */
export class EngineerClient extends Client {
    /**
     * Hands a ticket to a connected engineer, or else to a queue, after what has been written to its user.
     * @param {Ticket} ticket
     * @param {{to?: string, queue?: string, note?: string}} destination
     * @returns {Promise<Ticket>}
     */
    transfer({ ticket_id, uid }: Ticket, destination: {
        to?: string;
        queue?: string;
        note?: string;
    }): Promise<Ticket>;
    /**
     * The most recently active first. Those of one's own tickets are always included.
     * @param {number} [limit]
     * @returns {Promise<ConversationSummary[]>}
     */
    listConversations(limit?: number): Promise<ConversationSummary[]>;
}
import { Client } from "./client.js";
import type { Ticket } from "./types.js";
import type { ConversationSummary } from "./types.js";
