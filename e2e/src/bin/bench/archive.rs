//! A made-up history, which one SQL statement writes. Customers come in waves, and in each wave they take turns, so
//! that a conversation's rows lie scattered as real ones do.

use std::time::SystemTime;

use deskwire_schemas::unix_ms;

use crate::api::Api;
use crate::crowd::{AGENT, CUSTOMER};
use crate::servers::Records;
use crate::texts::SENTENCES;

/// Powers of two, because a shift is the one whole division that both databases write alike.
const CUSTOMERS_AT_ONCE: u64 = 128;
const MESSAGES_EACH: u64 = 256;
const WAVE: u64 = CUSTOMERS_AT_ONCE * MESSAGES_EACH;

/// One row a millisecond, all with the first agent.
pub struct Archive {
    pub rows: u64,
    began_at: u64,
}

impl Archive {
    pub async fn write(rows: u64, records: &Records, api: &Api) -> anyhow::Result<Self> {
        // The server makes its tables when it is first asked.
        api.request(reqwest::Method::GET, "/v1/tickets").send().await?.error_for_status()?;
        let archive = Self { rows, began_at: unix_ms(SystemTime::now()) - rows };
        records.load(&archive.messages(&records.series(rows))).await?;
        records.load(&archive.readers(&records.series(archive.customers()))).await?;
        Ok(archive)
    }

    pub fn customer_of(&self, row: u64) -> String {
        format!("{CUSTOMER}{}", row / WAVE * CUSTOMERS_AT_ONCE + row % CUSTOMERS_AT_ONCE)
    }

    /// The row's `seq`, which like a real one is its time in microseconds.
    pub fn seq_of(&self, row: u64) -> u64 {
        (self.began_at + row) * 1000
    }

    fn customers(&self) -> u64 {
        self.rows.div_ceil(WAVE) * CUSTOMERS_AT_ONCE
    }

    fn messages(&self, series: &str) -> String {
        let (began_at, wave_bits, turn_bits) = (self.began_at, WAVE.ilog2(), CUSTOMERS_AT_ONCE.ilog2());
        let customer = format!("concat('{CUSTOMER}', (seq >> {wave_bits} << {turn_bits}) + seq % {CUSTOMERS_AT_ONCE})");
        let texts: Vec<_> = [1, 1, 4].iter().flat_map(|&times| SENTENCES.map(|text| text.repeat(times))).collect();
        let cases: String = texts.iter().enumerate().map(|(at, text)| format!(" WHEN {at} THEN '{text}'")).collect();
        format!(
            "INSERT INTO deskwire_messages
                (number, conversation, message_id, sender, recipient, ticket_id, sent_at, text, rest)
             SELECT ({began_at} + seq) * 1000, {customer}, concat('01JARCHIVE', 1000000000000000 + seq),
                CASE (seq >> {turn_bits}) % 2 WHEN 0 THEN {customer} ELSE '{AGENT}0' END,
                CASE (seq >> {turn_bits}) % 2 WHEN 0 THEN '{AGENT}0' ELSE {customer} END,
                '', {began_at} + seq, CASE seq % {}{cases} END, x''
             FROM {series}",
            texts.len(),
        )
    }

    fn readers(&self, series: &str) -> String {
        format!(
            "INSERT INTO deskwire_readers (conversation, reader, active_at, read_at)
             SELECT concat('{CUSTOMER}', seq), '{AGENT}0', {} + seq, 0 FROM {series}",
            self.began_at,
        )
    }
}
