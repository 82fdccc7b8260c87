//! Reads the settings file, and then the environment over it.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};
use serde_json::Value;

use super::keys::{Settings, WITHOUT_EFFECT};

/// The second is CooCare's name for it.
const FILE_NAMES: [&str; 2] = ["deskwire.json", "servicecenter.json"];
const ENV_PREFIX: &str = "DESKWIRE_";

#[derive(Default)]
pub struct Loaded {
    pub settings: Settings,
    /// Keys that were set, and do nothing.
    pub without_effect: Vec<String>,
}

pub fn load(named: Option<&Path>) -> anyhow::Result<Loaded> {
    let mut loaded = Loaded::default();
    if let Some(path) = named.or_else(|| FILE_NAMES.map(Path::new).into_iter().find(|path| path.exists())) {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        loaded.read_file(&bytes).with_context(|| format!("in {}", path.display()))?;
    }
    for (name, text) in std::env::vars_os() {
        loaded.read_variable(&name.to_string_lossy(), &text.to_string_lossy())?;
    }
    loaded.settings.check()?;
    Ok(loaded)
}

impl Loaded {
    pub(super) fn read_file(&mut self, bytes: &[u8]) -> anyhow::Result<()> {
        // Follows a byte order mark. Bytes of another encoding do no harm in a comment, and are refused in a value.
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let options = ParseOptions {
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_loose_object_property_names: false,
            ..ParseOptions::default()
        };
        let properties = match parse_to_ast(&text, &CollectOptions::default(), &options)?.value {
            Some(ast::Value::Object(object)) => object.properties,
            Some(_) => bail!("expected one JSON object, such as {{\"server_id\": \"uc1\"}}"),
            None => Vec::new(),
        };
        let mut seen = HashSet::new();
        for property in properties {
            let (key, line) = (property.name.as_str(), text[..property.start()].matches('\n').count() + 1);
            ensure!(seen.insert(key.to_owned()), "line {line}: `{key}` is set twice");
            self.set(key, property.value.into()).with_context(|| format!("line {line}"))?;
        }
        Ok(())
    }

    pub(super) fn read_variable(&mut self, name: &str, text: &str) -> anyhow::Result<()> {
        let Some(key) = name.strip_prefix(ENV_PREFIX).map(str::to_lowercase) else { return Ok(()) };
        if belongs_to_another(&key, text) {
            return Ok(());
        }
        let outcome = match key.strip_suffix("_file").filter(|key| is_known(key)) {
            Some(key) => self.set_from_file(key, text),
            None => self.set(&key, text.into()),
        };
        outcome.with_context(|| format!("in the environment variable {name}"))
    }

    /// Keeps a secret out of the environment, which more people can read than a file.
    fn set_from_file(&mut self, key: &str, path: &str) -> anyhow::Result<()> {
        if path.is_empty() {
            return Ok(());
        }
        let rival = format!("{ENV_PREFIX}{}", key.to_uppercase());
        ensure!(std::env::var_os(&rival).is_none_or(|text| text.is_empty()), "{rival} is set too");
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
        self.set(key, text.trim_end_matches(['\r', '\n']).into())
    }

    fn set(&mut self, key: &str, value: Value) -> anyhow::Result<()> {
        if WITHOUT_EFFECT.contains(&key) {
            self.without_effect.push(key.into());
            return Ok(());
        }
        ensure!(!value.to_string().contains(char::REPLACEMENT_CHARACTER), "the value of `{key}` is not UTF-8");
        // Empty means not set, as in CooCare's files, and so leaves whatever was set before.
        if value == "" || value.is_null() {
            return if is_known(key) { Ok(()) } else { Err(unknown(key)) };
        }
        // Text may spell any value, as it must in the environment.
        let spelled = value.as_str().and_then(|text| serde_json::from_str(text).ok());
        let outcome = self.settings.set(key, value).ok_or_else(|| unknown(key))?;
        let outcome = outcome.or_else(|error| match spelled {
            Some(spelled) => self.settings.set(key, spelled).and_then(Result::ok).ok_or(error),
            None => Err(error),
        });
        outcome.with_context(|| format!("bad value for `{key}`"))
    }
}

/// The token of `deskwire chat`, or what Kubernetes sets for a service whose name starts with "deskwire".
fn belongs_to_another(key: &str, text: &str) -> bool {
    let is_service_link = ["service_host", "service_port", "_tcp", "_udp"].iter().any(|part| key.contains(part));
    key == "token" || is_service_link || key.ends_with("port") && text.contains("://")
}

fn is_known(key: &str) -> bool {
    Settings::KEYS.iter().any(|known| known.name == key)
}

fn unknown(key: &str) -> anyhow::Error {
    let likeness = |name: &str| strsim::jaro_winkler(name, &key.to_lowercase());
    let nearest = Settings::KEYS.iter().map(|known| known.name).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest.filter(|name| likeness(name) > 0.85) {
        Some(name) => anyhow!("unknown setting `{}`; did you mean `{name}`?", key.escape_debug()),
        None => anyhow!("unknown setting `{}`", key.escape_debug()),
    }
}
