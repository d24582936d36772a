FROM rust:1.95-bookworm AS build
COPY . /source
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/target \
    cargo install --locked --path /source/ui/cli --root /built --target-dir /target

FROM debian:bookworm-slim
# curl makes the health check, and tesseract reads scanned documents.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl tesseract-ocr tesseract-ocr-eng \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --no-create-home countersign \
    && install -d -o countersign -g countersign -m 700 /data
COPY --from=build /built/bin/countersign /usr/local/bin/
USER 10001:10001
ENV COUNTERSIGN_DATA=/data COUNTERSIGN_LISTEN=0.0.0.0:8080
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=5s --start-period=60s \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["countersign"]
CMD ["serve"]
