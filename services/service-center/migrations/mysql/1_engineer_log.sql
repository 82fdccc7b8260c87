-- utf8mb4_bin ignores only trailing spaces, which no id has, so ids match exactly whatever the database's defaults.
CREATE TABLE IF NOT EXISTS `{engineer_log}` (
    session_id  CHAR(16) NOT NULL PRIMARY KEY,
    uid         VARCHAR(128) NOT NULL,
    platform    VARCHAR(32) NOT NULL,
    address     VARCHAR(64) NOT NULL,
    server_id   VARCHAR(80) NOT NULL,
    term        BIGINT NOT NULL,
    login_at    BIGINT NOT NULL,
    logout_at   BIGINT,
    duration_ms BIGINT,
    reason      VARCHAR(32),
    INDEX by_uid (uid, login_at),
    INDEX by_logout (logout_at)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin
