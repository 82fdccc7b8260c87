/**
 * A user's client. A request waits for a connection, and is repeated until it is answered or refused for good.
 * @extends {Emitter<T.ClientEvents>}
 */
export class Client extends Emitter<T.ClientEvents> {
    /** @param {T.Options} options */
    constructor(options: T.Options);
    /** @type {T.State} */
    state: T.State;
    /** @type {DeskwireError | undefined} Why it is closed. */
    error: DeskwireError | undefined;
    /** @type {T.Welcome | undefined} What the server said at this session's login. */
    welcome: T.Welcome | undefined;
    uid: string;
    /** What this browser keeps for the account. */
    shelf: Shelf;
    get status(): T.Status;
    /** Messages without a receipt, oldest first. */
    get unsent(): T.Unsent[];
    /** Keeps trying, and rejects only if refused for good. After a kick, call it again only when the person asks. */
    connect(): Promise<void>;
    /** Closes this tab's client. Other tabs go on, and unsent messages are kept. */
    close(): void;
    /** Closes every tab's client, also without a connection, and forgets drafts and unsent messages. */
    logout(): Promise<void>;
    /**
     * Messages to one recipient arrive once and in order, also through a reload.
     * @param {T.Content} content
     */
    send(content: T.Content): Promise<T.Receipt>;
    /** @param {string} clientId That of a message that was refused. */
    discard(clientId: string): void;
    /**
     * Tried once, since it means something only now.
     * @param {{to?: string, kind: string, text?: string}} signal
     */
    signal(signal: {
        to?: string;
        kind: string;
        text?: string;
    }): Promise<void>;
    /** @param {T.Status} status */
    setStatus(status: T.Status): Promise<void>;
    /**
     * The roster, which `roster` and `engineer` events then keep current.
     * @returns {Promise<T.Presence[]>}
     */
    watchEngineers(): Promise<T.Presence[]>;
    /**
     * @param {string[]} uids
     * @returns {Promise<T.Presence[]>}
     */
    queryPresence(uids: string[]): Promise<T.Presence[]>;
    /**
     * Takes effect before any later message to the ticket.
     * @param {{queue?: string, topic?: string}} request_help
     * @returns {Promise<T.Ticket>}
     */
    requestHelp(request_help?: {
        queue?: string;
        topic?: string;
    }): Promise<T.Ticket>;
    /**
     * @param {string} ticket_id
     * @returns {Promise<T.Ticket>}
     */
    closeTicket(ticket_id: string): Promise<T.Ticket>;
    /**
     * @param {string} ticket_id
     * @param {number} stars
     * @returns {Promise<T.Ticket>}
     */
    rateTicket(ticket_id: string, stars: number): Promise<T.Ticket>;
    /**
     * A user's latest ticket; or an engineer's own, and then up to `limit` that wait.
     * @param {number} [limit]
     * @returns {Promise<{tickets: T.Ticket[], waiting: number}>}
     */
    listTickets(limit?: number): Promise<{
        tickets: T.Ticket[];
        waiting: number;
    }>;
    /**
     * @param {T.HistoryQuery} history
     * @returns {Promise<T.History>}
     */
    history(history?: T.HistoryQuery): Promise<T.History>;
    /**
     * @param {number} sent_at That of the last message read.
     * @param {string} [uid] The other side, which a user leaves out.
     */
    markRead(sent_at: number, uid?: string): Promise<void>;
    /**
     * @param {string} [uid] One's own when left out.
     * @returns {Promise<T.User>}
     */
    getUser(uid?: string): Promise<T.User>;
    /**
     * Stores a file, for a `send` with the same `to`.
     * @param {File} file
     * @param {T.UploadOptions & {to?: string}} options
     * @returns {Promise<T.Attachment>}
     */
    upload(file: File, options?: T.UploadOptions & {
        to?: string;
    }): Promise<T.Attachment>;
    /**
     * A link that soon expires.
     * @param {T.Attachment} attachment
     */
    downloadUrl({ attachment_id }: T.Attachment): Promise<string>;
    /**
     * Any request of the protocol, and its reply.
     * @param {T.Frame} request
     * @param {string} [lane] Its requests go one at a time, so that a repeat cannot fall behind a later one.
     * @returns {Promise<T.Frame>}
     */
    request(request: T.Frame, lane?: string): Promise<T.Frame>;
    #private;
}
import type * as T from "./types.js";
import { Emitter } from "./emitter.js";
import { DeskwireError } from "./errors.js";
import { Shelf } from "./storage.js";
