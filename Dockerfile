# Built from the top of the repository, with the release's Linux archives in dist.
# Nothing runs on the target platform, so no emulator is needed. That is why the base is one that already has git.
ARG BASE=buildpack-deps:trixie-scm

FROM --platform=$BUILDPLATFORM $BASE AS additions
SHELL ["/bin/bash", "-euo", "pipefail", "-c"]
ARG TARGETARCH
# For mirrors.
ARG HELM_URL KUBECTL_URL COSIGN_URL
COPY action action
RUN for tool in helm kubectl cosign; do bash action/download-tool.sh $tool linux-$TARGETARCH /programs; done
COPY dist dist
RUN source action/source.sh; tar -xzf "dist/$(archive_name linux-$TARGETARCH)" -C /programs --no-same-owner relproof
# ssh, and so git over it, refuses a user who has no name.
RUN groupadd --gid 65532 relproof; useradd --uid 65532 --gid 65532 --home-dir /tmp --no-create-home --no-log-init relproof
# GitLab's checkout belongs to root, and git would refuse it as another user's.
RUN git config --system safe.directory '*'

FROM $BASE
COPY --from=additions /etc/passwd /etc/group /etc/gitconfig /etc/
COPY --from=additions /programs /usr/local/bin
# helm and cosign write under HOME. This one serves any user, and a read-only root then needs only one volume.
ENV HOME=/tmp
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/relproof"]
