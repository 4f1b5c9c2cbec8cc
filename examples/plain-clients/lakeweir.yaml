name: ${TOPOLOGY_NAME:-plant}

kafka:
  brokers: ${KAFKA_BROKERS:-localhost:9092}
  schemaRegistry: ${SCHEMA_REGISTRY_URL:-http://localhost:8081}

tables:
  press:
    key: [device]
    columns:
      device: string
      temperature: double
      pressure: double

monitors:
  press_ready:
    table: press
    watch: [temperature, pressure]
