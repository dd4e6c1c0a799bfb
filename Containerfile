# SPDX-License-Identifier: GPL-2.0-or-later
#
# An image with vpmu's commands. See docs/installing.rst.
ARG BASE=debian:13-slim

FROM debian:13 AS build
COPY . /source
RUN /source/scripts/package /vpmu.tar.gz && mkdir /vpmu && \
    tar -xzf /vpmu.tar.gz -C /vpmu --strip-components=1

FROM $BASE
COPY --from=build /vpmu /opt/vpmu
ENV PATH=/opt/vpmu/bin:$PATH
WORKDIR /work
CMD ["vpmu-run"]
