//! Every request, call and command, and start-up, on the cluster and standalone, at a usual size and ten times that.

mod player;
mod restarts;
mod script;
mod stage;
mod table;

use deskwire_e2e::Wire;

use self::player::Player;
use self::stage::{Size, Stage};
use self::table::Column;
use crate::Load;
use crate::servers::{Shape, Sql};

/// On each wire. Each round uses up a customer who has a history, of whom there are at least 128.
const ROUNDS: usize = 15;
const SLOW_ROUNDS: usize = 5;

pub async fn run(core: usize, load: &Load) -> anyhow::Result<()> {
    let sizes = [Size::with(load.accounts), Size::with(10 * load.accounts)];
    let mut rows = Vec::new();
    for (name, shape, sql) in
        [("cluster", Shape::Support { user_centers: 1 }, Sql::MariaDb), ("standalone", Shape::Standalone, Sql::Sqlite)]
    {
        let usual = measure(Stage::build(shape, sql, sizes[0], core).await?).await?;
        let tenfold = measure(Stage::build(shape, sql, sizes[1], core).await?).await?;
        rows.extend(table::rows(name, &usual, &tenfold));
    }
    println!("Usual: {}\nTen times: {}", sizes[0], sizes[1]);
    table::print(rows);
    Ok(())
}

async fn measure(mut stage: Stage) -> anyhow::Result<Column> {
    let mut column = Column::default();
    column.note_memory(&stage.servers, "before")?;
    let mut turns = 0..;
    for wire in Wire::ALL {
        let mut player = Player::enter(&stage, wire).await?;
        for turn in turns.by_ref().take(ROUNDS) {
            player.play(script::USUAL, turn, &mut column).await?;
        }
        for turn in turns.by_ref().take(SLOW_ROUNDS) {
            player.play(script::SLOW, turn, &mut column).await?;
        }
        if wire == Wire::Tcp {
            for turn in turns.by_ref().take(SLOW_ROUNDS) {
                player.play(script::OFF_THE_WIRE, turn, &mut column).await?;
            }
        }
        player.leave().await;
    }
    column.note_memory(&stage.servers, "after")?;
    restarts::time(&mut stage.servers, &mut column).await?;
    Ok(column)
}
