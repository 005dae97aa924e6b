# The official PostgreSQL image, with pg_idgen's files added. See docs/operations/install.md.
#   docker build --build-arg PG_MAJOR=17 --tag pg_idgen:17 .
# Add --build-arg DEBIAN=bookworm for that variant of the image.

ARG PG_MAJOR=18
ARG DEBIAN=trixie

FROM rust:1-slim-$DEBIAN AS rust

# The library is built on the image that it will run on, so that it finds the same C library.
FROM postgres:$PG_MAJOR-$DEBIAN AS build
COPY --from=rust /usr/local/cargo /usr/local/cargo
COPY --from=rust /usr/local/rustup /usr/local/rustup
ENV CARGO_HOME=/usr/local/cargo RUSTUP_HOME=/usr/local/rustup PATH=/usr/local/cargo/bin:$PATH
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        build-essential ca-certificates libclang-dev "postgresql-server-dev-$PG_MAJOR" \
    && rustup component add rustfmt
WORKDIR /usr/src/pg_idgen
COPY . .
RUN make install DESTDIR=/staged PG_CONFIG="/usr/lib/postgresql/$PG_MAJOR/bin/pg_config"

FROM postgres:$PG_MAJOR-$DEBIAN
COPY --from=build /staged/usr /usr
