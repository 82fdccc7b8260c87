//! An OTLP receiver that keeps what nodes export.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Path, State};
use bytes::Bytes;
use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue};
use parking_lot::Mutex;
use prost::Message;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::Sandbox;
use crate::sandbox::loopback;

type Exports = Arc<Mutex<Vec<(String, Bytes)>>>;

/// Runs on the test's runtime.
pub struct Collector {
    pub endpoint: String,
    exports: Exports,
    _serving: AbortOnDropHandle<std::io::Result<()>>,
    _sandbox: Arc<Sandbox>,
}

#[derive(Clone, Debug)]
pub struct Span {
    pub name: String,
    pub trace: Vec<u8>,
    pub id: Vec<u8>,
    pub parent: Vec<u8>,
    /// Its own and its resource's.
    pub attributes: HashMap<String, String>,
}

impl Collector {
    pub async fn start() -> Self {
        let (sandbox, exports) = (Sandbox::new(), Exports::default());
        let address = loopback(sandbox.port());
        let keep = async |State(exports): State<Exports>, Path(signal), body| exports.lock().push((signal, body));
        let routes = axum::Router::new().route("/v1/{signal}", axum::routing::post(keep)).with_state(exports.clone());
        let serving = axum::serve(TcpListener::bind(address).await.expect("the collector's port"), routes);
        let _serving = AbortOnDropHandle::new(tokio::spawn(serving.into_future()));
        Self { endpoint: format!("http://{address}"), exports, _serving, _sandbox: sandbox }
    }

    pub fn spans(&self) -> Vec<Span> {
        let mut spans = Vec::new();
        for service in self.decoded::<ExportTraceServiceRequest>("traces").flat_map(|export| export.resource_spans) {
            let resource = service.resource.unwrap_or_default().attributes;
            spans.extend(service.scope_spans.into_iter().flat_map(|scope| scope.spans).map(|span| {
                Span {
                    attributes: resource
                        .iter()
                        .chain(&span.attributes)
                        .map(|KeyValue { key, value, .. }| (key.clone(), text(value)))
                        .collect(),
                    name: span.name,
                    trace: span.trace_id,
                    id: span.span_id,
                    parent: span.parent_span_id,
                }
            }));
        }
        spans
    }

    pub fn metric_names(&self) -> Vec<String> {
        let services =
            self.decoded::<ExportMetricsServiceRequest>("metrics").flat_map(|export| export.resource_metrics);
        services
            .flat_map(|service| service.scope_metrics)
            .flat_map(|scope| scope.metrics)
            .map(|metric| metric.name)
            .collect()
    }

    pub fn log_lines(&self) -> Vec<String> {
        let services = self.decoded::<ExportLogsServiceRequest>("logs").flat_map(|export| export.resource_logs);
        services
            .flat_map(|service| service.scope_logs)
            .flat_map(|scope| scope.log_records)
            .map(|line| text(&line.body))
            .collect()
    }

    /// Whether these bytes stand anywhere in anything exported.
    pub fn has_seen(&self, text: &str) -> bool {
        self.exports.lock().iter().any(|(_, body)| body.windows(text.len()).any(|window| window == text.as_bytes()))
    }

    fn decoded<T: Message + Default>(&self, signal: &str) -> impl Iterator<Item = T> {
        let exports = self.exports.lock().clone().into_iter().filter(move |(kind, _)| kind == signal);
        exports.map(|(_, body)| T::decode(body).expect("an OTLP export"))
    }
}

fn text(value: &Option<AnyValue>) -> String {
    match value.as_ref().and_then(|value| value.value.as_ref()) {
        Some(Value::StringValue(text)) => text.clone(),
        Some(Value::IntValue(number)) => number.to_string(),
        other => format!("{other:?}"),
    }
}
