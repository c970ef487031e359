FROM debian:bookworm-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
      gcc libc6-dev cmake ninja-build pkg-config libjson-c-dev libyaml-dev \
      libgnutls28-dev libcurl4-gnutls-dev libmicrohttpd-dev ca-certificates
WORKDIR /src
COPY . .
RUN cmake -S . -B build -G Ninja && cmake --build build --target holdfast
RUN scripts/stage-image build/holdfast /staged

FROM scratch
LABEL org.opencontainers.image.title=Holdfast org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /staged /
USER 65532:65532
ENTRYPOINT ["/usr/bin/holdfast"]
