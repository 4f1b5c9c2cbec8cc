# Lakeweir with Kafka, a schema registry and PostgreSQL, for development. To run Lakeweir on the host
# instead, start "docker compose up kafka registry postgres", which only this machine can reach:
#
#   kafka:
#     brokers: [localhost:9092]
#     schemaRegistry: http://localhost:8081
#
#   postgres://lakeweir:lakeweir@localhost:5432/lakeweir
services:
  lakeweir:
    build: .
    # With LAKEWEIR_TOKEN set, the console is at http://localhost:7420. Without, it stays in the container.
    command: [run, --workers, "2", "--host=${LAKEWEIR_TOKEN:+0.0.0.0}"]
    ports: ["127.0.0.1:7420:7420"]
    healthcheck:
      test:
        - CMD
        - node
        - --eval
        - fetch('http://127.0.0.1:7420/readyz').then((answer) => process.exit(Number(!answer.ok)))
      interval: 10s
      start_period: 60s
    # A worker exits when the registry is not up yet.
    restart: on-failure
    stop_grace_period: 45s
    depends_on:
      kafka: { condition: service_healthy }
      registry: { condition: service_started }
      postgres: { condition: service_healthy }
    environment:
      LAKEWEIR_TOKEN: ${LAKEWEIR_TOKEN:-}
      KAFKA_BROKERS: kafka:9094
      SCHEMA_REGISTRY_URL: http://registry:8081
      POSTGRES_URL: postgres://lakeweir:lakeweir@postgres:5432/lakeweir
    volumes:
      - ./topology/compose:/etc/lakeweir:ro
      - lakeweir:/data

  kafka:
    image: apache/kafka:4.1.0
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 0
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,CONTROLLER://:9093,INTERNAL://:9094
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTROLLER:PLAINTEXT,INTERNAL:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 0@localhost:9093
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS: 1000
    healthcheck:
      test: /opt/kafka/bin/kafka-broker-api-versions.sh --bootstrap-server kafka:9094
      interval: 5s
      retries: 24

  registry:
    image: confluentinc/cp-schema-registry:8.0.0
    ports: ["127.0.0.1:8081:8081"]
    depends_on:
      kafka: { condition: service_healthy }
    environment:
      SCHEMA_REGISTRY_HOST_NAME: registry
      SCHEMA_REGISTRY_LISTENERS: http://0.0.0.0:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: kafka:9094

  postgres:
    image: postgres:17
    ports: ["127.0.0.1:5432:5432"]
    environment:
      POSTGRES_USER: lakeweir
      POSTGRES_PASSWORD: lakeweir
    healthcheck:
      test: pg_isready --username lakeweir
      interval: 5s
      retries: 24

volumes:
  lakeweir:
