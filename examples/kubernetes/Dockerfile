# Dask's own image, with Node. Clients bring tdq and their code with them, so neither is installed here.
FROM node:22-bookworm-slim AS node

FROM ghcr.io/dask/dask:2026.8.0
COPY --from=node /usr/local/bin/node /usr/local/bin/node
RUN node --version

# Packages that can't be bundled, such as add-ons, go in a folder on NODE_PATH.
ENV NODE_PATH=/opt/tdq/node_modules
