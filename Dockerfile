FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts/bundle.mjs scripts/
COPY src src
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json ./
COPY config config
COPY pipelines pipelines
COPY schema schema
COPY templates templates
COPY docs docs
COPY deploy/slack-manifest.yaml deploy/
RUN chmod +x dist/cli/main.js && ln -s /app/dist/cli/main.js /usr/local/bin/tocsin \
  && mkdir -m 700 data && chown 1000:1000 data

ENV NODE_ENV=production TOCSIN_HOST=0.0.0.0 TOCSIN_PORT=8480
# The base image's "node" user. Kubernetes can check only a number against runAsNonRoot.
USER 1000:1000
VOLUME /app/data
EXPOSE 8480
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.TOCSIN_PORT}/readyz`).then((r) => process.exit(r.ok ? 0 : 1))"]
# With no shell and no npm in between, SIGTERM reaches tocsin itself.
ENTRYPOINT ["tocsin"]
CMD ["serve"]
