# The service on Node. docs/guides/deploy.md says how to run it.
ARG BASE=docker.io/library/node:22-bookworm-slim

FROM ${BASE} AS build
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts --no-audit --no-fund \
  && node scripts/build.mjs --no-types \
  && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
  && mkdir /app \
  && mv LICENSE package.json dist node_modules /app/ \
  && npm cache clean --force

FROM ${BASE}
COPY --from=build /app /opt/unregret
RUN ln -s /opt/unregret/dist/cli.js /usr/local/bin/unregret && mkdir -m 700 /data && chown 1000:1000 /data
USER 1000:1000
VOLUME /data
EXPOSE 8787
HEALTHCHECK --interval=30s --timeout=10s \
  CMD ["node", "-e", "http.get('http://127.0.0.1:8787/v1/health', (reply) => process.exit(reply.statusCode === 200 ? 0 : 1))"]
ENTRYPOINT ["unregret"]
CMD ["serve", "--host", "0.0.0.0", "--data", "/data"]
