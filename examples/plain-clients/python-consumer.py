"""Prints tuples with confluent-kafka[avro], until it is interrupted."""

import json
import os

from confluent_kafka import Consumer, KafkaException
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

name = os.getenv("TOPOLOGY_NAME", "plant")
registry = SchemaRegistryClient({"url": os.getenv("SCHEMA_REGISTRY_URL", "http://localhost:8081")})
deserialize = AvroDeserializer(registry)
consumer = Consumer(
    {
        "bootstrap.servers": os.getenv("KAFKA_BROKERS", "localhost:9092"),
        "group.id": f"{name}-python",
        "auto.offset.reset": "earliest",
        # Tuples are written in transactions, and those of an aborted one must stay unread.
        "isolation.level": "read_committed",
        # An offset is committed only after its tuple has been handled.
        "enable.auto.offset.store": False,
    }
)
consumer.subscribe([f"{name}.tuples.press_ready"])

try:
    while True:
        message = consumer.poll(0.5)
        if message is None:
            continue
        if message.error():
            raise KafkaException(message.error())
        row = deserialize(message.value(), SerializationContext(message.topic(), MessageField.VALUE))
        print(json.dumps(row, default=str), flush=True)
        consumer.store_offsets(message)
except KeyboardInterrupt:
    pass
finally:
    consumer.close()
