//! Spans that cost next to nothing unless they are sampled, and that can ride through a batch as plain values.

use std::collections::HashMap;
use std::sync::OnceLock;

use opentelemetry::context::FutureExt;
use opentelemetry::propagation::TextMapPropagator;
pub use opentelemetry::trace::SpanKind;
use opentelemetry::trace::{Span as _, SpanBuilder, Status, TraceContextExt, TracerProvider};
use opentelemetry::{Context, KeyValue, Value};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};

static TRACER: OnceLock<SdkTracer> = OnceLock::new();

pub(crate) fn start(provider: &SdkTracerProvider) {
    TRACER.get_or_init(|| provider.tracer("deskwire"));
}

/// Ends when it is dropped. Attributes must never hold a token or a message's content.
#[derive(Default)]
pub struct Span(Option<Box<opentelemetry_sdk::trace::Span>>);

/// What a span does with a message, in the words of OpenTelemetry's messaging conventions.
#[derive(Clone, Copy)]
pub enum Operation {
    /// The sender's gateway takes it.
    Create,
    Store,
    Publish,
    Route,
    /// The recipient's gateway writes it to a session.
    Deliver,
    Push,
}

impl Span {
    /// Starts a trace, unless it is called within another span's [`scope`](Self::scope).
    pub fn start(name: &'static str, kind: SpanKind) -> Self {
        Context::map_current(|parent| Self::below(parent, name, kind))
    }

    /// Continues the trace of a W3C `traceparent`. With one that is empty or broken, it starts a trace.
    pub fn continuing(traceparent: &str, name: &'static str, kind: SpanKind) -> Self {
        if TRACER.get().is_none() {
            return Self(None);
        }
        let carrier = HashMap::from([("traceparent".to_owned(), traceparent.to_owned())]);
        Self::below(&TraceContextPropagator::new().extract_with_context(&Context::new(), &carrier), name, kind)
    }

    /// The first span of a message. Its [`traceparent`](Self::traceparent) travels in the message.
    pub fn new_message(message_id: &str, to: &str) -> Self {
        let (name, kind, ..) = Operation::Create.conventions();
        Self::start(name, kind).about_message(Operation::Create, message_id, to)
    }

    /// A later span of a message. Nothing if the message is not traced.
    pub fn for_message(operation: Operation, traceparent: &str, message_id: &str, destination: &str) -> Self {
        if traceparent.is_empty() {
            return Self(None);
        }
        let (name, kind, ..) = operation.conventions();
        Self::continuing(traceparent, name, kind).about_message(operation, message_id, destination)
    }

    /// `value` is called only if the span is sampled.
    pub fn with<V: Into<Value>>(mut self, key: &'static str, value: impl FnOnce() -> V) -> Self {
        if let Some(span) = &mut self.0 {
            span.set_attribute(KeyValue::new(key, value()));
        }
        self
    }

    /// For a name that has to be put together.
    pub fn named(mut self, name: impl FnOnce() -> String) -> Self {
        if let Some(span) = &mut self.0 {
            span.update_name(name());
        }
        self
    }

    pub fn fail(&mut self, code: &str) {
        if let Some(span) = &mut self.0 {
            span.set_attribute(KeyValue::new("error.type", code.to_owned()));
            span.set_status(Status::error(""));
        }
    }

    /// Empty unless the span is sampled.
    pub fn traceparent(&self) -> String {
        let Some(context) = self.context() else { return String::new() };
        let mut carrier = HashMap::new();
        TraceContextPropagator::new().inject_context(&context, &mut carrier);
        carrier.remove("traceparent").unwrap_or_default()
    }

    /// Makes this the parent of the spans that `work` starts.
    pub fn scope<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        work.with_context(self.context().unwrap_or_default())
    }

    fn context(&self) -> Option<Context> {
        Some(Context::new().with_remote_span_context(self.0.as_ref()?.span_context().clone()))
    }

    fn below(parent: &Context, name: &'static str, kind: SpanKind) -> Self {
        let span =
            TRACER.get().map(|tracer| SpanBuilder::from_name(name).with_kind(kind).start_with_context(tracer, parent));
        Self(span.filter(|span| span.is_recording()).map(Box::new))
    }

    fn about_message(self, operation: Operation, message_id: &str, destination: &str) -> Self {
        let (name, _, operation_type, system) = operation.conventions();
        self.with("messaging.system", || system)
            .with("messaging.operation.name", || name)
            .with("messaging.operation.type", || operation_type)
            .with("messaging.message.id", || message_id.to_owned())
            .with("messaging.destination.name", || destination.to_owned())
    }
}

impl Operation {
    /// The name, the kind of span, the type of operation and the system.
    fn conventions(self) -> (&'static str, SpanKind, &'static str, &'static str) {
        match self {
            Self::Create => ("create", SpanKind::Producer, "create", "deskwire"),
            Self::Store => ("store", SpanKind::Client, "send", "deskwire"),
            Self::Publish => ("publish", SpanKind::Client, "send", "nats"),
            Self::Route => ("route", SpanKind::Consumer, "process", "nats"),
            Self::Deliver => ("deliver", SpanKind::Consumer, "process", "deskwire"),
            Self::Push => ("push", SpanKind::Client, "send", "deskwire"),
        }
    }
}
