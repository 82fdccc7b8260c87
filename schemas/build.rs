use prost::Message;

const FILES: [&str; 4] =
    ["deskwire/v1/client.proto", "deskwire/v1/api.proto", "deskwire/v1/events.proto", "deskwire/cluster/v1/bus.proto"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let descriptors = protox::compile(FILES, ["proto"])?;
    pbjson_build::Builder::new()
        .register_descriptors(&descriptors.encode_to_vec())?
        .preserve_proto_field_names()
        .ignore_unknown_fields()
        .build(&[".deskwire.v1"])?;
    prost_build::Config::new().bytes(["."]).compile_fds(descriptors)?;
    Ok(())
}
