export type Status = "STATUS_OFFLINE" | "STATUS_ONLINE" | "STATUS_BUSY" | "STATUS_AWAY" | "STATUS_INVISIBLE";
export type State = "closed" | "connecting" | "connected" | "reconnecting";
export type Identity = {
    uid: string;
    token: string;
};
export type Options = {
    /**
     * A center's WebSocket port, as `https://…` or `wss://…`, or without TLS.
     */
    url: string;
    uid: string;
    token: string;
    /**
     * Asked once when the token is refused.
     */
    refreshToken?: (() => Promise<string>) | undefined;
    /**
     * Where a message without `to` opens its ticket. The default queue when left out.
     */
    queue?: string | undefined;
    /**
     * Online when left out.
     */
    status?: Status | undefined;
    /**
     * The silence after which a link counts as dead. 10 s when left out.
     */
    replyTimeoutMs?: number | undefined;
};
export type Welcome = {
    server_id: string;
    server_version: string;
    heartbeat_timeout_ms?: number;
};
export type Refusal = {
    code: string;
    message?: string;
    retry_after_ms?: number;
};
export type Attachment = {
    attachment_id: string;
    name: string;
    content_type?: string;
    size?: number;
};
export type Content = {
    /**
     * A user leaves it out to write to their ticket.
     */
    to?: string | undefined;
    /**
     * Made up when left out.
     */
    client_id?: string | undefined;
    text?: string | undefined;
    content_type?: string | undefined;
    /**
     * In base64.
     */
    data?: string | undefined;
    attachment?: Attachment | undefined;
};
export type Message = Content & {
    message_id: string;
    from: string;
    sent_at: number;
    seq?: string;
    offline?: boolean;
    ticket_id?: string;
};
/**
 * A message without a receipt. With `error`, a code, it has been refused and waits for `send` or `discard`.
 */
export type Unsent = Content & {
    client_id: string;
    written_at: number;
    queue?: string;
    error?: string;
};
export type Receipt = {
    message_id: string;
    client_id: string;
    sent_at: number;
};
export type Signal = {
    from: string;
    kind: string;
    text?: string;
};
export type Read = {
    reader: string;
    uid?: string;
    sent_at: number;
};
export type Presence = {
    uid: string;
    status?: Status;
    pushable?: boolean;
};
export type Ticket = {
    /**
     * Digits. A later ticket has a higher number.
     */
    ticket_id: string;
    uid: string;
    state: "TICKET_STATE_QUEUED" | "TICKET_STATE_ASSIGNED" | "TICKET_STATE_CLOSED";
    /**
     * Rises with each change but that of `position`.
     */
    version: number;
    change: string;
    opened_at: number;
    changed_at: number;
    queue?: string | undefined;
    topic?: string | undefined;
    engineer?: string | undefined;
    /**
     * From 1, while it is queued.
     */
    position?: number | undefined;
    note?: string | undefined;
    previous_engineer?: string | undefined;
    queued_at?: number | undefined;
    answered_at?: number | undefined;
    closed_at?: number | undefined;
    closed_by?: string | undefined;
    stars?: number | undefined;
};
export type HistoryQuery = {
    uid?: string;
    before?: string;
    after?: string;
    limit?: number;
    search?: string;
};
export type History = {
    /**
     * Oldest first.
     */
    messages: Message[];
    before?: string | undefined;
    after?: string | undefined;
    /**
     * There may be more in the direction asked.
     */
    more?: boolean | undefined;
    read_at?: number | undefined;
    partner_read_at?: number | undefined;
    /**
     * The latest messages may be missing.
     */
    behind?: boolean | undefined;
};
export type ConversationSummary = {
    uid?: string;
    name?: string;
    last?: Message;
    unread?: number;
    read_at?: number;
    partner_read_at?: number;
};
export type Device = {
    platform: string;
    status?: Status;
    address?: string;
    channel_id?: string;
    login_at?: number;
    pushable?: boolean;
};
export type User = {
    uid: string;
    engineer?: boolean;
    status?: Status;
    profile?: Record<string, string>;
    queues?: string[];
    devices?: Device[];
    ticket?: Ticket;
};
export type UploadOptions = {
    onProgress?: (fraction: number) => void;
    signal?: AbortSignal;
};
export type ClientEvents = {
    /**
     * Also `connected` again when one session follows another at once.
     */
    state: State;
    /**
     * Once for each `message_id`. It is acked when the listeners have returned.
     */
    message: Message;
    /**
     * What this account sent, from any tab or device.
     */
    sent: Message;
    /**
     * `Client.unsent` has changed.
     */
    unsent: undefined;
    /**
     * Another device took messages, which are in the history.
     */
    missed: object;
    signal: Signal;
    /**
     * At each change. Also, in each new session, a user's latest and those that an engineer holds.
     */
    ticket: Ticket;
    /**
     * By the other side, or by this account in any tab or on any device.
     */
    read: Read;
    /**
     * This device's, set in any tab.
     */
    status: Status;
    /**
     * After `watchEngineers`, and again in each new session.
     */
    roster: Presence[];
    /**
     * A change of the roster.
     */
    engineer: Presence;
    other_login: {
        platform: string;
        address: string;
    };
};
/**
 * A `ClientFrame` or `ServerFrame`.
 */
export type Frame = Record<string, any>;
