export const TYPING_SHOWN_MS: 5000;
export function draftKey(uid?: string): string;
/**
 * One user's conversation with the desk, kept whole: what a reconnect or another device took comes from the history.
 * `arrived` is for each new message from the other side.
 * @extends {Emitter<{change: undefined, arrived: Message}>}
 */
export class Conversation extends Emitter<{
    change: undefined;
    arrived: Message;
}> {
    /**
     * @param {Client} client
     * @param {string} [uid] The user, for an engineer. A user leaves it out.
     * @param {Message[]} [received] What came before it was made. It is shown even if the history cannot be read.
     */
    constructor(client: Client, uid?: string, received?: Message[]);
    /** @type {Message[]} Oldest first. */
    messages: Message[];
    isLoaded: boolean;
    hasOlder: boolean;
    isPartnerTyping: boolean;
    readAt: number;
    partnerReadAt: number;
    client: Client;
    uid: string | undefined;
    get unsent(): import("./types.js").Unsent[];
    get unread(): number;
    set draft(text: string);
    /** @returns {string} What has been typed and not sent. It survives a reload. */
    get draft(): string;
    /** @param {Message} message */
    isIncoming({ from }: Message): boolean;
    /** @param {string} text */
    send(text: string): Promise<import("./types.js").Receipt>;
    /**
     * Resolves once the file is stored. Its message is then in `unsent` or `messages`.
     * @param {File} file
     * @param {UploadOptions} [options]
     */
    sendFile(file: File, options?: UploadOptions): Promise<void>;
    /** Call it at each keystroke. */
    typing(): void;
    markRead(): void;
    /** @param {number} [limit] */
    loadOlder(limit?: number): Promise<void>;
    close(): void;
    /** Reads what is new in the history. An engineer is sent nothing of a ticket that waits, or is a colleague's. */
    catchUp(): void;
    #private;
}
import type { Message } from "./types.js";
import { Emitter } from "./emitter.js";
import type { Client } from "./client.js";
import type { UploadOptions } from "./types.js";
