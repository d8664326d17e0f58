# Build from the root of the repository:
#   docker build -f crates/kafka/examples/kafka-checkout/Dockerfile .

# This image has the C toolchain, OpenSSL and zlib that librdkafka is built with.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release -p statewise-kafka --example kafka-checkout

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates libssl3 zlib1g \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/target/release/examples/kafka-checkout /usr/local/bin/
USER nobody
ENTRYPOINT ["kafka-checkout"]
