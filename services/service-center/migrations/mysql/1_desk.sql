-- Ids are binary-exact whatever the database's defaults. Rows arrive in the order of `number`.
CREATE TABLE IF NOT EXISTS deskwire_messages (
    number       BIGINT NOT NULL,
    conversation VARCHAR(257) NOT NULL,
    message_id   VARCHAR(26) NOT NULL,
    sender       VARCHAR(128) NOT NULL,
    recipient    VARCHAR(128) NOT NULL,
    ticket_id    VARCHAR(20) NOT NULL,
    sent_at      BIGINT NOT NULL,
    text         MEDIUMTEXT NOT NULL,
    rest         MEDIUMBLOB NOT NULL,
    PRIMARY KEY (number, conversation),
    INDEX by_conversation (conversation, number)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
CREATE TABLE IF NOT EXISTS deskwire_readers (
    conversation VARCHAR(257) NOT NULL,
    reader       VARCHAR(128) NOT NULL,
    active_at    BIGINT NOT NULL,
    read_at      BIGINT NOT NULL,
    PRIMARY KEY (conversation, reader),
    INDEX by_reader (reader, active_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
CREATE TABLE IF NOT EXISTS deskwire_tickets (
    number      BIGINT NOT NULL PRIMARY KEY,
    uid         VARCHAR(128) NOT NULL,
    state       VARCHAR(32) NOT NULL,
    queue       VARCHAR(64) NOT NULL,
    engineer    VARCHAR(128) NOT NULL,
    opened_at   BIGINT NOT NULL,
    answered_at BIGINT,
    closed_at   BIGINT,
    stars       BIGINT,
    record      BLOB NOT NULL,
    INDEX by_uid (uid, number),
    INDEX by_state (state, number),
    INDEX by_queue (queue, number),
    INDEX by_engineer (engineer, number)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin
