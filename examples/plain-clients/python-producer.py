"""Writes two pressures with confluent-kafka[avro]. Run `lakeweir types` first."""

import os
import sys
from pathlib import Path

from confluent_kafka import Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

topic = f"{os.getenv('TOPOLOGY_NAME', 'plant')}.writes.press"
registry = SchemaRegistryClient({"url": os.getenv("SCHEMA_REGISTRY_URL", "http://localhost:8081")})
serialize = AvroSerializer(registry, Path("lakeweir-types/writes.press.avsc").read_text())
producer = Producer(
    {
        "bootstrap.servers": os.getenv("KAFKA_BROKERS", "localhost:9092"),
        "enable.idempotence": True,
        # This partitioner is Java's, so each write goes straight to its key's partition.
        "partitioner": "murmur2_random",
    }
)

errors = []
for write in [{"device": "p1", "pressure": 2.4}, {"device": "p2", "pressure": 3.1}]:
    value = serialize(write, SerializationContext(topic, MessageField.VALUE))
    producer.produce(topic, value, write["device"], on_delivery=lambda error, _: errors.append(error))

if producer.flush(30) > 0 or any(errors):
    sys.exit(f"Not every write was acknowledged: {[error for error in errors if error]}")
