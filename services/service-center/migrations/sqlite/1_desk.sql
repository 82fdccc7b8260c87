CREATE TABLE IF NOT EXISTS deskwire_messages (
    number       INTEGER NOT NULL,
    conversation TEXT NOT NULL,
    message_id   TEXT NOT NULL,
    sender       TEXT NOT NULL,
    recipient    TEXT NOT NULL,
    ticket_id    TEXT NOT NULL,
    sent_at      INTEGER NOT NULL,
    text         TEXT NOT NULL,
    rest         BLOB NOT NULL
);
CREATE UNIQUE INDEX IF NOT EXISTS deskwire_messages_by_conversation ON deskwire_messages (conversation, number);
CREATE INDEX IF NOT EXISTS deskwire_messages_by_number ON deskwire_messages (number);
CREATE TABLE IF NOT EXISTS deskwire_readers (
    conversation TEXT NOT NULL,
    reader       TEXT NOT NULL,
    active_at    INTEGER NOT NULL,
    read_at      INTEGER NOT NULL,
    PRIMARY KEY (conversation, reader)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS deskwire_readers_by_reader ON deskwire_readers (reader, active_at);
CREATE TABLE IF NOT EXISTS deskwire_tickets (
    number      INTEGER PRIMARY KEY,
    uid         TEXT NOT NULL,
    state       TEXT NOT NULL,
    queue       TEXT NOT NULL,
    engineer    TEXT NOT NULL,
    opened_at   INTEGER NOT NULL,
    answered_at INTEGER,
    closed_at   INTEGER,
    stars       INTEGER,
    record      BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS deskwire_tickets_by_uid ON deskwire_tickets (uid);
CREATE INDEX IF NOT EXISTS deskwire_tickets_by_state ON deskwire_tickets (state);
CREATE INDEX IF NOT EXISTS deskwire_tickets_by_queue ON deskwire_tickets (queue);
CREATE INDEX IF NOT EXISTS deskwire_tickets_by_engineer ON deskwire_tickets (engineer)
