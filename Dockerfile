FROM swift:6.3-bookworm AS build
WORKDIR /src
COPY scripts/setup.sh scripts/
RUN scripts/setup.sh build && apt-get install -y --no-install-recommends make
COPY . .
RUN make install PREFIX=/opt/beacon \
  && swift build -Xswiftc -warnings-as-errors -c release --static-swift-stdlib \
    --product beacon-integration \
  && cp /opt/beacon/bin/beacon .build/release/beacon-integration /usr/local/bin/

FROM debian:bookworm-slim AS runtime
# postgresql-client is for backup and restore, and curl for the health check.
RUN apt-get update \
  && apt-get install -y --no-install-recommends \
    ca-certificates curl libarchive13 libcurl4 libexpat1 libjemalloc2 libjs-leaflet libmicrohttpd12 \
    libmosquitto1 libpng16-16 libpq5 libsodium23 libstdc++6 libturbojpeg0 postgresql-client tzdata \
    zlib1g \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --uid 10001 --create-home beacond
COPY --from=build /opt/beacon/bin/ /usr/local/bin/
USER 10001
ENV BEACON_HOST=0.0.0.0 BEACON_PORT=5984
EXPOSE 5984
# The start period allows for reading a large index. The certificate is not for this address.
HEALTHCHECK --interval=5s --timeout=10s --start-period=5m \
  CMD curl --silent --fail --insecure --noproxy '*' "http${BEACON_TLS_CERT:+s}://127.0.0.1:$BEACON_PORT/ready"
ENTRYPOINT ["beacond"]
CMD ["serve"]
