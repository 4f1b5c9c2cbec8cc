"""Sends writes with librdkafka, and lands files, until standard input ends.

A line `abort` makes it abort a transaction of wrong writes, commit one of right ones, and answer.
Its last line says how many keys and files it has sent.
"""

import io
import json
import os
import queue
import random
import sys
import threading
import time
import urllib.request

import fastavro
from confluent_kafka import KafkaException, Producer

from plan import ROWS_A_FILE, completes, file_name, has_bad_write

KEYS_A_ROUND = 20
ROUNDS_APART = 5
ROUND_SECONDS = 0.2
ROUNDS_A_FILE = 15
# Workers keep the schemas that they know, so only a new one makes them need the registry.
ROUNDS_A_SCHEMA = 15

job = json.loads(sys.argv[1])
topic = f"{job['name']}.writes.pairs"
chance = random.Random(job["seed"])
settings = {
    "bootstrap.servers": job["brokers"],
    "enable.idempotence": True,
    "reconnect.backoff.max.ms": 1000,
    "log_level": 2,
}
steady = Producer({**settings, "message.timeout.ms": 0})
transactional = Producer({**settings, "transactional.id": f"{job['name']}-load"})


def register(version):
    fields = [{"name": "k", "type": "string"}]
    fields += [{"name": name, "type": ["null", "int"], "default": None} for name in "ab"]
    schema = {"type": "record", "name": f"Write{version}", "fields": fields}
    request = urllib.request.Request(
        f"{job['registry']}/subjects/{topic}-{version}/versions",
        json.dumps({"schema": json.dumps(schema)}).encode(),
        {"Content-Type": "application/vnd.schemaregistry.v1+json"},
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)["id"], fastavro.parse_schema(schema)


def encoded(key, **columns):
    out = io.BytesIO()
    out.write(b"\0" + schema_id.to_bytes(4, "big"))
    fastavro.schemaless_writer(out, schema, {"k": f"k{key}", **columns})
    return out.getvalue()


def patiently(call):
    while True:
        try:
            return call()
        except KafkaException as error:
            if not error.args[0].retriable():
                raise


def send(producer, values):
    for value in values:
        producer.produce(topic, value, partition=chance.randrange(job["partitions"]))


def transact(values, end):
    while True:
        transactional.begin_transaction()
        try:
            send(transactional, values)
            transactional.flush()
            return patiently(end)
        except KafkaException as error:
            if not error.args[0].txn_requires_abort():
                raise
            patiently(transactional.abort_transaction)


def abort_and_commit(wrong, right):
    transact(wrong, transactional.abort_transaction)
    transact(right, transactional.commit_transaction)
    print("aborted", flush=True)


def keys_of(number):
    return range(max(number, 0) * KEYS_A_ROUND, (number + 1) * KEYS_A_ROUND)


def second_writes(number):
    return [encoded(key, b=key) for key in keys_of(number) if completes(key)]


def land(number):
    ids = range(number * ROWS_A_FILE, (number + 1) * ROWS_A_FILE)
    draft = os.path.join(job["folder"], "draft")
    with open(draft, "w") as file:
        file.write("id,amount\n" + "".join(f"{each},{each}\n" for each in ids) + "-1,bad\n")
    os.rename(draft, os.path.join(job["land"], file_name(number)))


def listen():
    for line in sys.stdin:
        orders.put(line.strip())
    orders.put("stop")


orders = queue.Queue()
threading.Thread(target=listen, daemon=True).start()
patiently(transactional.init_transactions)
rounds = files = 0
while (order := None if orders.empty() else orders.get()) != "stop":
    if rounds % ROUNDS_A_SCHEMA == 0:
        schema_id, schema = register(rounds)
    firsts = [encoded(key, a=key) for key in keys_of(rounds)]
    bad = [f'{{"k": "k{key}", "a": "bad"}}' for key in keys_of(rounds) if has_bad_write(key)]
    values = firsts + bad + second_writes(rounds - ROUNDS_APART)
    if order == "abort":
        wrong = [encoded(key, a=-1, b=-1) for key in keys_of(rounds)]
        threading.Thread(target=abort_and_commit, args=(wrong, values)).start()
    else:
        send(steady, values)
    if rounds % ROUNDS_A_FILE == 0:
        land(files)
        files += 1
    rounds += 1
    time.sleep(ROUND_SECONDS)
    steady.poll(0)

for number in range(rounds - ROUNDS_APART, rounds):
    send(steady, second_writes(number))
steady.flush()
print(json.dumps({"keys": rounds * KEYS_A_ROUND, "files": files}), flush=True)
