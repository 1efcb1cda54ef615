# One image holds both programs. `make image` builds it, and so does `docker build .`.

# Debian 13, because Debian 12's librdkafka cannot do SCRAM with Kafka 4.
ARG BASE=docker.io/library/debian:13-slim

# A stage of its own, so that other changes to the Makefile do not install the packages again.
FROM $BASE AS package-list
COPY Makefile /
RUN sed --null-data 's/\\\n//g' /Makefile | sed -n 's/^BUILD_PACKAGES *:=//p' | grep . >/packages

FROM $BASE AS build
ARG DEBIAN_FRONTEND=noninteractive
COPY --from=package-list /packages /packages
RUN apt-get -qq update \
    && xargs apt-get -qq install --no-install-recommends </packages >/dev/null \
    && apt-get distclean
WORKDIR /src
COPY . .
ARG JOBS
ARG BUILD_TYPE
# ccache goes by content. A kept build folder would go by times, which differ between checkouts.
RUN --mount=type=cache,id=vastcdc-ccache,target=/ccache \
    CCACHE_DIR=/ccache make JOBS="${JOBS:-$(nproc)}" \
      CMAKE_FLAGS="-DVASTCDC_JUMBO=ON -DCMAKE_BUILD_TYPE=$BUILD_TYPE" \
    && mv build/bin /programs \
    && rm -r build
# The packages of the libraries that the programs load.
RUN ldd /programs/* | awk '$2 == "=>" { print $3 }' | xargs realpath | xargs dpkg-query --search \
    | cut -d : -f 1 | sort --unique | grep . >/libraries

FROM $BASE
ARG DEBIAN_FRONTEND=noninteractive
COPY --from=build /libraries /tmp/libraries
# tzdata-legacy has zone names such as PRC. iconv shows that the modules for GBK are there.
# ldd cannot see the module for Kerberos, which is loaded later.
RUN apt-get -qq update \
    && xargs apt-get -qq install --no-install-recommends ca-certificates tzdata tzdata-legacy \
       libsasl2-modules-gssapi-mit </tmp/libraries >/dev/null \
    && apt-get distclean \
    && rm /tmp/libraries \
    && iconv --from-code GBK --to-code UTF-8 /dev/null \
    && iconv --from-code GB18030 --to-code UTF-8 /dev/null \
    && echo 'vastcdc:x:65532:65532::/nonexistent:/usr/sbin/nologin' >>/etc/passwd \
    && echo 'vastcdc:x:65532:' >>/etc/group
COPY --from=build /programs/ /usr/local/bin/
LABEL org.opencontainers.image.title=VastCDC \
      org.opencontainers.image.description="Streams a database's row changes into Kafka"
# A number, so that Kubernetes can check runAsNonRoot.
USER 65532:65532
CMD ["vastcdc", "--help"]
