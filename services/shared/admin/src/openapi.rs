//! The OpenAPI document. Its types and their descriptions come from the protobuf schema, as ProtoJSON shows them.

use axum::http::Method;
use prost_reflect::{DescriptorPool, FieldDescriptor, FileDescriptor, Kind, MessageDescriptor};
use serde_json::{Map, Value, json};

pub struct Document {
    pool: DescriptorPool,
    paths: Value,
    schemas: Map<String, Value>,
}

impl Document {
    pub fn new() -> Self {
        let pool = DescriptorPool::decode(deskwire_schemas::DESCRIPTORS).expect("the schema compiled");
        Self { pool, paths: json!({}), schemas: Map::new() }
    }

    pub fn add(&mut self, method: &Method, path: &str, summary: &str, input: &str, output: &str) {
        let verb = method.as_str().to_lowercase();
        let mut operation = json!({
            "operationId": verb.clone() + &path.replace("/v1", "").replace(['/', '-'], "_").replace(['{', '}'], ""),
            "summary": summary,
            "responses": { "200": self.body("Done", output), "default": self.body("Refused", "Error") },
        });
        if method == Method::POST {
            operation["requestBody"] = self.body(summary, input);
            operation["requestBody"]["required"] = (!path.contains('{')).into();
        }
        let in_path = |field: &FieldDescriptor| path.contains(&format!("{{{}}}", field.name()));
        let input = message(&self.pool, input);
        let parameter = |field: FieldDescriptor| {
            let place = if in_path(&field) { "path" } else { "query" };
            json!({ "name": field.name(), "in": place, "required": in_path(&field), "schema": self.field(&field) })
        };
        operation["parameters"] =
            input.fields().filter(|field| method != Method::POST || in_path(field)).map(parameter).collect();
        self.paths[path][verb] = operation;
    }

    pub fn into_json(mut self) -> String {
        let mut webhook = |summary, name| {
            let (body, responses) = (self.body(summary, name), json!({ "200": { "description": "Taken" } }));
            json!({ "post": { "requestBody": body, "responses": responses, "security": [] } })
        };
        let webhooks = json!({
            "push_server_url": webhook("A message to push to one device", "Push"),
            "public_user_state_push_url": webhook("An engineer's new status", "EngineerState"),
            "event_webhook_url.message": webhook("A message that was accepted", "MessageEvent"),
            "event_webhook_url.ticket": webhook("A change of a ticket", "TicketEvent"),
        });
        let document = json!({
            "openapi": "3.1.0",
            "info": {
                "title": "Deskwire",
                "version": env!("CARGO_PKG_VERSION"),
                "description": "A field that has its default value may be left out.",
            },
            "security": [{ "api_key": [] }],
            "paths": self.paths,
            "webhooks": webhooks,
            "components": {
                "schemas": self.schemas,
                "securitySchemes": { "api_key": { "type": "http", "scheme": "bearer" } },
            },
        });
        document.to_string()
    }

    fn body(&mut self, description: &str, name: &str) -> Value {
        let schema = self.reference(&message(&self.pool, name));
        json!({ "description": description, "content": { "application/json": { "schema": schema } } })
    }

    fn reference(&mut self, message: &MessageDescriptor) -> Value {
        if !self.schemas.contains_key(message.name()) {
            let properties: Map<_, _> =
                message.fields().map(|field| (field.name().into(), self.field(&field))).collect();
            let schema = json!({ "type": "object", "properties": properties });
            self.schemas.insert(message.name().into(), described(schema, &message.parent_file(), message.path()));
        }
        json!({ "$ref": format!("#/components/schemas/{}", message.name()) })
    }

    fn field(&mut self, field: &FieldDescriptor) -> Value {
        let one = match field.kind() {
            _ if field.is_map() => json!({ "type": "object", "additionalProperties": { "type": "string" } }),
            Kind::Message(message) => self.reference(&message),
            Kind::Enum(names) => {
                let names: Vec<_> = names.values().map(|value| value.name().to_owned()).collect();
                json!({ "type": "string", "enum": names })
            }
            Kind::String => json!({ "type": "string" }),
            Kind::Bytes => json!({ "type": "string", "contentEncoding": "base64" }),
            Kind::Bool => json!({ "type": "boolean" }),
            Kind::Uint32 => json!({ "type": "integer", "minimum": 0, "maximum": u32::MAX }),
            Kind::Uint64 => json!({ "type": "string", "format": "uint64", "pattern": "^[0-9]+$" }),
            other => unreachable!("the public schema has no {other:?}"),
        };
        let schema = if field.is_list() { json!({ "type": "array", "items": one }) } else { one };
        described(schema, &field.parent_file(), field.path())
    }
}

fn message(pool: &DescriptorPool, name: &str) -> MessageDescriptor {
    pool.get_message_by_name(&format!("deskwire.v1.{name}")).expect("calls take and give public messages")
}

/// Adds the comment that stands above the definition at `path`.
fn described(mut schema: Value, file: &FileDescriptor, path: &[i32]) -> Value {
    let locations = file.file_descriptor_proto().source_code_info.iter().flat_map(|info| &info.location);
    if let Some(comment) = locations.filter(|at| at.path == path).find_map(|at| at.leading_comments.as_ref()) {
        schema["description"] = comment.trim().replace('\n', "").into();
    }
    schema
}
