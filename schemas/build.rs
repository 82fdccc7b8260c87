use prost::Message;

const FILES: [&str; 6] = [
    "deskwire/v1/client.proto",
    "deskwire/v1/api.proto",
    "deskwire/v1/events.proto",
    "deskwire/v1/webhooks.proto",
    "deskwire/store/v1/records.proto",
    "deskwire/cluster/v1/bus.proto",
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
        .build(&[".deskwire.v1"])?;
    prost_build::Config::new().bytes(["."]).enable_type_names().compile_fds(descriptors)?;
    Ok(())
}
