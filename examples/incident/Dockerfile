# Builds the incident's image, with examples/programs as its context.
FROM scratch
ARG TARGETARCH=amd64
COPY --chmod=0755 $TARGETARCH /manager
USER 65532:65532
ENTRYPOINT ["/manager"]
