//! Serves the files of this folder, which a release build carries inside the binary.

use std::borrow::Cow;

use axum::Router;
use axum::http::header::*;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use rust_embed::Embed;
use tower_http::compression::CompressionLayer;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

#[derive(Embed)]
#[folder = "."]
#[include = "widget.js"]
#[include = "{sdk,shared,widget,demo,console,cluster}/**"]
struct Files;

/// For the users' WebSocket port.
pub fn for_users() -> Router {
    site(&[("/demo", "demo/index.html"), ("/widget.js", "widget.js")], &["sdk", "widget", "demo"])
}

/// For the engineers' WebSocket port.
pub fn for_engineers() -> Router {
    site(&[("/", "console/index.html")], &["sdk", "console"])
}

/// For the admin port. The page holds no data, and asks for the API key to get some.
pub fn for_operators() -> Router {
    site(&[("/", "cluster/index.html")], &["cluster"])
}

fn site(pages: &[(&str, &'static str)], folders: &[&str]) -> Router {
    let mut routes = Router::new();
    for &(path, file) in pages {
        routes = routes.route(path, get(async move |request: HeaderMap| serve(file, &request)));
    }
    for folder in folders.iter().chain(&["shared"]) {
        let by_path = async |uri: Uri, request: HeaderMap| serve(&uri.path()[1..], &request);
        routes = routes.route(&format!("/{folder}/{{*file}}"), get(by_path));
    }
    routes.route_layer(CompressionLayer::new())
}

fn serve(name: &str, request: &HeaderMap) -> Response {
    let Some(file) = Files::get(name).filter(|_| !name.contains("..")) else {
        return (StatusCode::NOT_FOUND, "No such file.\n").into_response();
    };
    let tag = format!("W/\"{}\"", hex::encode(&file.metadata.sha256_hash()[..12]));
    let is_cached = request.get(IF_NONE_MATCH).is_some_and(|cached| *cached == tag);
    let about = [(ETAG, tag), (CONTENT_TYPE, format!("{}; charset=utf-8", file.metadata.mimetype()))];
    let rules = [
        // Checked at each use, so that the modules of two releases never meet.
        (CACHE_CONTROL, "no-cache"),
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "no-referrer"),
        // The widget's modules are loaded by other sites.
        (ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
    ];
    if is_cached {
        (StatusCode::NOT_MODIFIED, about, rules).into_response()
    } else {
        (about, rules, without_comments(name, file.data)).into_response()
    }
}

/// Empties the lines of a script or style sheet that hold only a comment, which saves a quarter of the widget's
/// download. Line numbers stay as they are. A string must not have a line that starts like a comment.
fn without_comments(name: &str, file: Cow<'static, [u8]>) -> Cow<'static, [u8]> {
    if !(name.ends_with(".js") || name.ends_with(".css")) {
        return file;
    }
    let (mut code, mut is_in_comment) = (String::new(), false);
    for line in String::from_utf8_lossy(&file).lines() {
        let start = line.trim_start();
        if is_in_comment || start.starts_with("/*") {
            let rest = start.split_once("*/").map(|(_, rest)| rest);
            is_in_comment = rest.is_none();
            code.extend(rest);
        } else if !start.starts_with("//") {
            code += line;
        }
        code.push('\n');
    }
    code.into_bytes().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_code_stays_on_its_line() {
        let source = b"/**\n * Why.\n */\n  // How.\nlet a = 'http://b/*';\n  /** @type {C} */ (c).d();\n";
        let code = without_comments("sdk/a.js", source.into());
        assert_eq!(str::from_utf8(&code), Ok("\n\n\n\nlet a = 'http://b/*';\n (c).d();\n"));
        assert_eq!(*without_comments("demo/index.html", source.into()), *source);
    }
}
