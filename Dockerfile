FROM node:26-slim AS build
WORKDIR /opt/lakeweir
COPY package.json package-lock.json tsconfig.json tsconfig.build.json ./
COPY scripts/build.js scripts/bundle.js scripts/
COPY src src
# Installing also builds.
RUN npm ci --include=dev && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
WORKDIR /opt/lakeweir
COPY package.json LICENSE ./
COPY schemas schemas
COPY --from=build /opt/lakeweir/node_modules node_modules
COPY --from=build /opt/lakeweir/dist dist
RUN ln -s /opt/lakeweir/dist/cli/main.js /usr/local/bin/lakeweir \
  && install -d -o node -g node /data

ENV LAKEWEIR_TOPOLOGY=/etc/lakeweir/lakeweir.yaml LAKEWEIR_DATA=/data
# The user "node", by number, so that an orchestrator can see that it is not root.
USER 1000:1000
WORKDIR /data
VOLUME /data
# The console, the API and metrics. From outside, they need "run --host 0.0.0.0" and LAKEWEIR_TOKEN.
EXPOSE 7420
ENTRYPOINT ["lakeweir"]
CMD ["run"]
