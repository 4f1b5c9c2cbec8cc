# What docker-compose.yml runs. The defaults reach its services from the host.
name: plant
kafka:
  brokers: ${KAFKA_BROKERS:-localhost:9092}
  schemaRegistry: ${SCHEMA_REGISTRY_URL:-http://localhost:8081}

tables:
  press:
    key: [device]
    columns: {device: string, temperature: double, pressure: double}
    lifetime: 5m
monitors:
  press_ready:
    table: press
    watch: [temperature, pressure]

entities:
  orders:
    key: [order_id]
    columns:
      order_id: {type: string, required: true}
      amount: decimal(12,2)
localTables:
  orders_local:
    source: orders
    database: ${POSTGRES_URL:-postgres://lakeweir:lakeweir@localhost:5432/lakeweir}
    trigger: staged
