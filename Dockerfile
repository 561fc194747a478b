# One image with both programs: `cellplane`, which it runs by default, and `cellplane-syncer`.
ARG NODE_IMAGE=node:24-bookworm-slim

FROM ${NODE_IMAGE} AS libraries
WORKDIR /opt/cellplane
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts

FROM ${NODE_IMAGE} AS build
WORKDIR /opt/cellplane
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && chmod -R a+rX dist

FROM ${NODE_IMAGE}
COPY --from=libraries /opt/cellplane /opt/cellplane
COPY --from=build /opt/cellplane/dist /opt/cellplane/dist
COPY examples /opt/cellplane/examples
# The checkout's files may be closed to other users. A new volume at /data takes that folder's owner.
RUN chmod -R a+rX /opt/cellplane/package.json /opt/cellplane/examples \
  && ln -s /opt/cellplane/dist/src/cli/main.js /usr/local/bin/cellplane \
  && ln -s /opt/cellplane/dist/syncer/main.js /usr/local/bin/cellplane-syncer \
  && install -d -o 65532 -g 65532 /data

ENV CELLPLANE_DATA_DIR=/data
ENV CELLPLANE_LISTEN=0.0.0.0:6443
ENV KUBECONFIG=/data/admin.kubeconfig
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
WORKDIR /data
EXPOSE 6443
ENTRYPOINT []
CMD ["cellplane", "serve"]
