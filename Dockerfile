# The context is the folder of static binaries that the release workflow builds.
FROM alpine:3.22
ARG TARGETARCH
COPY --chmod=0755 relproof-linux-$TARGETARCH /usr/local/bin/relproof
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/relproof"]
