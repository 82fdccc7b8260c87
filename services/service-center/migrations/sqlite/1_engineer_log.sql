CREATE TABLE IF NOT EXISTS `{engineer_log}` (
    session_id  TEXT NOT NULL PRIMARY KEY,
    uid         TEXT NOT NULL,
    platform    TEXT NOT NULL,
    address     TEXT NOT NULL,
    server_id   TEXT NOT NULL,
    term        INTEGER NOT NULL,
    login_at    INTEGER NOT NULL,
    logout_at   INTEGER,
    duration_ms INTEGER,
    reason      TEXT
);
CREATE INDEX IF NOT EXISTS `{engineer_log}_by_uid` ON `{engineer_log}` (uid, login_at);
CREATE INDEX IF NOT EXISTS `{engineer_log}_by_logout` ON `{engineer_log}` (logout_at)
