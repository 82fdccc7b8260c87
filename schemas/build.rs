use prost::Message;

const FILES: [&str; 8] = [
    "deskwire/v1/common.proto",
    "deskwire/v1/desk.proto",
    "deskwire/v1/client.proto",
    "deskwire/v1/api.proto",
    "deskwire/v1/events.proto",
    "deskwire/v1/webhooks.proto",
    "deskwire/store/v1/records.proto",
    "deskwire/cluster/v1/bus.proto",
];

/// Large and rare, so they must not set the size of every frame and notice.
const BOXED: [&str; 5] = [
    ".deskwire.v1.Message.attachment",
    ".deskwire.v1.Send.attachment",
    ".deskwire.v1.ServerFrame.body.ticket",
    ".deskwire.v1.ServerFrame.body.user",
    ".deskwire.cluster.v1.Notice.news.ticket",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let descriptors = protox::compile(FILES, ["proto"])?;
    let encoded = descriptors.encode_to_vec();
    std::fs::write(std::path::Path::new(&std::env::var("OUT_DIR")?).join("descriptors.bin"), &encoded)?;
    pbjson_build::Builder::new()
        .register_descriptors(&encoded)?
        .preserve_proto_field_names()
        .ignore_unknown_fields()
        .btree_map(["."])
        .build(&[".deskwire.v1"])?;
    let mut config = prost_build::Config::new();
    for field in BOXED {
        config.boxed(field);
    }
    config.bytes(["."]).btree_map(["."]).enable_type_names().compile_fds(descriptors)?;
    Ok(())
}
