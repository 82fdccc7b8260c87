//! Gives the script what it finds inside Redis: `ARGV`, `redis.call` and `cjson`.

use std::cell::RefCell;
use std::rc::Rc;

use mlua::{BorrowedBytes, Function, Lua, LuaSerdeExt, LuaString, Variadic};
use redis::Value;

use super::commands::{CommandError, Keyspace};
use crate::script;

pub struct Interpreter {
    lua: Lua,
    script: Function,
    keyspace: Rc<Keyspace>,
    /// The script catches a step's errors, but a failed write must undo the whole batch.
    fault: Rc<RefCell<Option<CommandError>>>,
}

impl Interpreter {
    pub fn new(keyspace: Keyspace) -> mlua::Result<Self> {
        let (lua, keyspace, fault) = (Lua::new(), Rc::new(keyspace), Rc::new(RefCell::new(None)));
        let call = lua.create_function({
            let (keyspace, fault) = (keyspace.clone(), fault.clone());
            move |lua, words: Variadic<BorrowedBytes>| {
                // SQLite may have ended the transaction, and then later writes would stand alone.
                if fault.borrow().is_none() {
                    match keyspace.execute(&words.iter().map(|word| &**word).collect::<Vec<_>>()) {
                        Ok(reply) => return to_lua(lua, reply),
                        Err(error) => *fault.borrow_mut() = Some(error),
                    }
                }
                Err(mlua::Error::runtime("the batch has failed"))
            }
        })?;
        let decode = lua.create_function(|lua, text: LuaString| {
            lua.to_value(&serde_json::from_slice::<serde_json::Value>(&text.as_bytes()).map_err(mlua::Error::external)?)
        })?;
        let encode =
            lua.create_function(|_, value: mlua::Value| serde_json::to_string(&value).map_err(mlua::Error::external))?;
        let sha1 =
            lua.create_function(|_, text: BorrowedBytes| Ok(sha1_smol::Sha1::from(&*text).digest().to_string()))?;
        // No other program writes here, so `pcall` never meets a key of the wrong type.
        lua.globals().set("redis", lua.create_table_from([("call", &call), ("pcall", &call), ("sha1hex", &sha1)])?)?;
        lua.globals().set("cjson", lua.create_table_from([("decode", decode), ("encode", encode)])?)?;
        let script = lua.load(script::SOURCE).set_name("steps").into_function()?;
        Ok(Self { lua, script, keyspace, fault })
    }

    /// Runs one batch in one transaction.
    pub fn run<'a>(&self, args: impl Iterator<Item = &'a [u8]>) -> Result<Value, Box<dyn std::error::Error>> {
        let args = args.map(|arg| self.lua.create_string(arg));
        let argv = self.lua.create_table()?;
        for arg in args {
            argv.raw_push(arg?)?;
        }
        self.lua.globals().set("ARGV", argv)?;
        let transaction = self.keyspace.begin()?;
        let reply = self.script.call(());
        if let Some(fault) = self.fault.take() {
            return Err(fault.into());
        }
        let reply = from_lua(reply?)?;
        transaction.commit()?;
        Ok(reply)
    }
}

fn to_lua(lua: &Lua, value: Value) -> mlua::Result<mlua::Value> {
    Ok(match value {
        Value::Nil => mlua::Value::Boolean(false),
        Value::Int(number) => mlua::Value::Number(number as f64),
        Value::BulkString(bytes) => mlua::Value::String(lua.create_string(bytes)?),
        Value::Array(values) => {
            let table = lua.create_table_with_capacity(values.len(), 0)?;
            values.into_iter().try_for_each(|value| table.raw_push(to_lua(lua, value)?))?;
            mlua::Value::Table(table)
        }
        _ => mlua::Value::Boolean(true),
    })
}

/// Steps reply with strings and lists of them.
fn from_lua(value: mlua::Value) -> mlua::Result<Value> {
    Ok(match value {
        mlua::Value::String(text) => Value::BulkString(text.as_bytes().to_vec()),
        mlua::Value::Table(list) => {
            Value::Array(list.sequence_values().map(|value| from_lua(value?)).collect::<mlua::Result<_>>()?)
        }
        _ => Value::Nil,
    })
}
