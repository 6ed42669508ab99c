# From the top of the repository:
#   docker build -f docker/Dockerfile -t phosphord .
#   docker build -f docker/Dockerfile -t phosphord --build-arg BASE=debian:12-slim .
#
# BASE is any Debian or Ubuntu. BUILD_BASE must be of the same release, and the image can use a GPU
# if that has nvcc. So the first line above gives CUDA, and the second the CPU alone.
ARG BASE
ARG BUILD_BASE=${BASE:-nvidia/cuda:12.9.1-devel-ubuntu24.04}

FROM ${BUILD_BASE} AS build
WORKDIR /src
COPY tests/tools/packages tests/tools/packages.txt tests/tools/
RUN tests/tools/packages install build deb $(command -v nvcc >/dev/null && echo cuda)
# A base without libnats gives an image without the farm.
RUN tests/tools/packages install nats || true
COPY . .
RUN make deb

# The CUDA runtime is inside the daemon, and --gpus brings the driver.
FROM ${BASE:-ubuntu:24.04}
COPY docker/dpkg.cfg /etc/dpkg/dpkg.cfg.d/phosphord
RUN --mount=from=build,source=/src/build/deb,target=/mnt \
    apt-get update \
    && DEBIAN_FRONTEND=noninteractive \
       apt-get install -qq --no-install-recommends /mnt/phosphord_*.deb ca-certificates ffmpeg \
    && apt-get clean && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 8470 --home-dir /var/lib/phosphord --shell /usr/sbin/nologin phosphord \
    && install -d -o phosphord -g phosphord -m 700 /var/lib/phosphord

# This address is not loopback, so a container needs PHOSPHORD_TOKEN or PHOSPHORD_NO_AUTH=true.
ENV PHOSPHORD_LISTEN=0.0.0.0:8470 \
    PHOSPHORD_STATE_DIR=/var/lib/phosphord \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 8470:8470
VOLUME /var/lib/phosphord
EXPOSE 8470
HEALTHCHECK --start-period=60s --timeout=10s \
    CMD curl -fsS --noproxy '*' "http://127.0.0.1:${PHOSPHORD_LISTEN##*:}/healthz"
ENTRYPOINT ["phosphord"]
