//! Exporters, as the standard `OTEL_*` variables describe them. A signal with no endpoint has none.

use std::time::Duration;

use anyhow::{Context, bail};
use opentelemetry::KeyValue;
use opentelemetry_otlp::{LogExporter, MetricExporter, Protocol, SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::logs::SdkLoggerProvider;
use opentelemetry_sdk::resource::{EnvResourceDetector, TelemetryResourceDetector};
use opentelemetry_sdk::trace::{Sampler, SdkTracerProvider};
use reqwest::Certificate;
use reqwest::blocking::Client;

/// The SDK's own default is to trace everything.
const DEFAULT_RATIO: f64 = 0.01;

/// The environment wins over our names.
pub fn resource(service: &str, instance: &str) -> Resource {
    let ours =
        [("service.name", service), ("service.instance.id", instance), ("service.version", env!("CARGO_PKG_VERSION"))];
    Resource::builder_empty()
        .with_attributes(ours.map(|(key, value)| KeyValue::new(key, value.to_owned())))
        .with_detectors(&[Box::new(TelemetryResourceDetector), Box::new(EnvResourceDetector::new())])
        .with_attributes(variable("OTEL_SERVICE_NAME").map(|name| KeyValue::new("service.name", name)))
        .build()
}

pub fn traces(resource: &Resource) -> anyhow::Result<Option<SdkTracerProvider>> {
    let Some(exporter) = configure("TRACES", SpanExporter::builder().with_http())? else { return Ok(None) };
    let mut provider =
        SdkTracerProvider::builder().with_resource(resource.clone()).with_batch_exporter(exporter.build()?);
    if variable("OTEL_TRACES_SAMPLER").is_none() {
        let ratio = variable("OTEL_TRACES_SAMPLER_ARG").map_or(Ok(DEFAULT_RATIO), |ratio| ratio.parse());
        let ratio = Sampler::TraceIdRatioBased(ratio.context("OTEL_TRACES_SAMPLER_ARG must be a number from 0 to 1")?);
        provider = provider.with_sampler(Sampler::ParentBased(Box::new(ratio)));
    }
    Ok(Some(provider.build()))
}

pub fn logs(resource: &Resource) -> anyhow::Result<Option<SdkLoggerProvider>> {
    let Some(exporter) = configure("LOGS", LogExporter::builder().with_http())? else { return Ok(None) };
    Ok(Some(
        SdkLoggerProvider::builder().with_resource(resource.clone()).with_batch_exporter(exporter.build()?).build(),
    ))
}

pub fn metrics() -> anyhow::Result<Option<MetricExporter>> {
    Ok(configure("METRICS", MetricExporter::builder().with_http())?.map(|exporter| exporter.build()).transpose()?)
}

/// Adds the standard variables that the SDK does not read. It reads the endpoint, headers and compression itself.
fn configure<B: WithExportConfig + WithHttpConfig>(signal: &str, exporter: B) -> anyhow::Result<Option<B>> {
    let setting = |name| {
        variable(&format!("OTEL_EXPORTER_OTLP_{signal}_{name}"))
            .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
    };
    let is = |name: &str, value| variable(name).is_some_and(|set| set.eq_ignore_ascii_case(value));
    let is_off = is("OTEL_SDK_DISABLED", "true") || is(&format!("OTEL_{signal}_EXPORTER"), "none");
    let Some(endpoint) = setting("ENDPOINT").filter(|_| !is_off) else { return Ok(None) };
    let protocol = match setting("PROTOCOL").as_deref() {
        None | Some("http/protobuf") => Protocol::HttpBinary,
        Some("http/json") => Protocol::HttpJson,
        Some(other) => bail!("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or http/json, not {other:?}"),
    };
    let timeout =
        setting("TIMEOUT").map_or(Ok(10_000), |ms| ms.parse()).context("OTEL_EXPORTER_OTLP_TIMEOUT must be in ms")?;
    let client = Client::builder().timeout(Duration::from_millis(timeout));
    let client = match (endpoint.split_once("://"), setting("CERTIFICATE")) {
        // Plain HTTP must work on a machine that has no root certificates.
        (Some(("http", _)), _) => client.tls_certs_only([]),
        (Some(("https", _)), None) => client,
        (Some(("https", _)), Some(path)) => {
            let pem =
                std::fs::read(&path).with_context(|| format!("cannot read OTEL_EXPORTER_OTLP_CERTIFICATE {path}"))?;
            client.tls_certs_only(Certificate::from_pem_bundle(&pem)?)
        }
        _ => bail!("OTEL_EXPORTER_OTLP_ENDPOINT must start with http:// or https://"),
    };
    Ok(Some(exporter.with_protocol(protocol).with_http_client(client.build()?)))
}

/// Empty counts as not set.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
