// The protocol's objects, with the schema's field names. A field that has its default value is left out. Times are
// milliseconds since the Unix epoch.

/** @typedef {"STATUS_OFFLINE" | "STATUS_ONLINE" | "STATUS_BUSY" | "STATUS_AWAY" | "STATUS_INVISIBLE"} Status */

/** @typedef {"closed" | "connecting" | "connected" | "reconnecting"} State */

/** @typedef {{uid: string, token: string}} Identity */

/**
 * @typedef {object} Options
 * @property {string} url A center's WebSocket port, as `https://…` or `wss://…`, or without TLS.
 * @property {string} uid
 * @property {string} token
 * @property {() => Promise<string>} [refreshToken] Asked once when the token is refused.
 * @property {string} [queue] Where a message without `to` opens its ticket. The default queue when left out.
 * @property {Status} [status] Online when left out.
 * @property {number} [replyTimeoutMs] The silence after which a link counts as dead. 10 s when left out.
 */

/** @typedef {{server_id: string, server_version: string, heartbeat_timeout_ms?: number}} Welcome */

/** @typedef {{code: string, message?: string, retry_after_ms?: number}} Refusal */

/** @typedef {{attachment_id: string, name: string, content_type?: string, size?: number}} Attachment */

/**
 * @typedef {object} Content
 * @property {string} [to] A user leaves it out to write to their ticket.
 * @property {string} [client_id] Made up when left out.
 * @property {string} [text]
 * @property {string} [content_type]
 * @property {string} [data] In base64.
 * @property {Attachment} [attachment]
 */

/**
 * @typedef {Content & {message_id: string, from: string, sent_at: number, seq?: string, offline?: boolean,
 *   ticket_id?: string}} Message
 */

/**
 * A message without a receipt. With `error`, a code, it has been refused and waits for `send` or `discard`.
 * @typedef {Content & {client_id: string, written_at: number, queue?: string, error?: string}} Unsent
 */

/** @typedef {{message_id: string, client_id: string, sent_at: number}} Receipt */

/** @typedef {{from: string, kind: string, text?: string}} Signal */

/** @typedef {{reader: string, uid?: string, sent_at: number}} Read */

/** @typedef {{uid: string, status?: Status, pushable?: boolean}} Presence */

/**
 * @typedef {object} Ticket
 * @property {string} ticket_id Digits. A later ticket has a higher number.
 * @property {string} uid
 * @property {"TICKET_STATE_QUEUED" | "TICKET_STATE_ASSIGNED" | "TICKET_STATE_CLOSED"} state
 * @property {number} version Rises with each change but that of `position`.
 * @property {string} change
 * @property {number} opened_at
 * @property {number} changed_at
 * @property {string} [queue]
 * @property {string} [topic]
 * @property {string} [engineer]
 * @property {number} [position] From 1, while it is queued.
 * @property {string} [note]
 * @property {string} [previous_engineer]
 * @property {number} [queued_at]
 * @property {number} [answered_at]
 * @property {number} [closed_at]
 * @property {string} [closed_by]
 * @property {number} [stars]
 */

/** @typedef {{uid?: string, before?: string, after?: string, limit?: number, search?: string}} HistoryQuery */

/**
 * @typedef {object} History
 * @property {Message[]} messages Oldest first.
 * @property {string} [before]
 * @property {string} [after]
 * @property {boolean} [more] There may be more in the direction asked.
 * @property {number} [read_at]
 * @property {number} [partner_read_at]
 * @property {boolean} [behind] The latest messages may be missing.
 */

/**
 * @typedef {{uid?: string, name?: string, last?: Message, unread?: number, read_at?: number,
 *   partner_read_at?: number}} ConversationSummary
 */

/**
 * @typedef {{platform: string, status?: Status, address?: string, channel_id?: string, login_at?: number,
 *   pushable?: boolean}} Device
 */

/**
 * @typedef {{uid: string, engineer?: boolean, status?: Status, profile?: Record<string, string>, queues?: string[],
 *   devices?: Device[], ticket?: Ticket}} User
 */

/** @typedef {{onProgress?: (fraction: number) => void, signal?: AbortSignal}} UploadOptions */

/**
 * @typedef {object} ClientEvents
 * @property {State} state Also `connected` again when one session follows another at once.
 * @property {Message} message Once for each `message_id`. It is acked when the listeners have returned.
 * @property {Message} sent What this account sent, from any tab or device.
 * @property {undefined} unsent `Client.unsent` has changed.
 * @property {object} missed Another device took messages, which are in the history.
 * @property {Signal} signal
 * @property {Ticket} ticket At each change. Also, in each new session, a user's latest and those that an engineer holds.
 * @property {Read} read By the other side, or by this account in any tab or on any device.
 * @property {Status} status This device's, set in any tab.
 * @property {Presence[]} roster After `watchEngineers`, and again in each new session.
 * @property {Presence} engineer A change of the roster.
 * @property {{platform: string, address: string}} other_login
 */

/**
 * A `ClientFrame` or `ServerFrame`.
 * @typedef {Record<string, any>} Frame
 */

export {};
