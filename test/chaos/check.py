"""Accounts for every write, row and event, with librdkafka, fastavro and psycopg alone.

It prints one JSON object: what it `counted`, and the `problems`.
"""

import functools
import io
import json
import os
import sys
import time
import urllib.request
from collections import Counter, defaultdict

import fastavro
import psycopg
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition

from plan import ROWS_A_FILE, completes, file_name, has_bad_write

# The longest timeout of a worker's transactions, and time for the broker to notice.
TRANSACTION_SECONDS = 90

job = json.loads(sys.argv[1])
keys = range(job["keys"])
files = [file_name(number) for number in range(job["files"])]
counted = {}
problems = []


def expect(what, found, wanted):
    found, wanted = Counter(found), Counter(wanted)
    counted[what] = sum(found.values())
    for fault, items in (("lost", wanted - found), ("repeated or never sent", found - wanted)):
        if items:
            problems.append(f"{what}: {sum(items.values())} {fault}, such as {list(items)[:5]}")


@functools.cache
def schema_of(schema_id):
    with urllib.request.urlopen(f"{job['registry']}/schemas/ids/{schema_id}") as response:
        return fastavro.parse_schema(json.loads(json.load(response)["schema"]))


def decoded(value):
    schema = schema_of(int.from_bytes(value[1:5], "big"))
    return fastavro.schemaless_reader(io.BytesIO(value[5:]), schema)


def consumer_of(isolation):
    return Consumer(
        {
            "bootstrap.servers": job["brokers"],
            "group.id": "checker",
            "isolation.level": isolation,
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "check.crcs": True,
        }
    )


def await_transactions(consumer, partitions):
    """A reader ends at the first open transaction, so what follows one would count as lost."""
    deadline = time.monotonic() + TRANSACTION_SECONDS
    eager = consumer_of("read_uncommitted")
    for partition in partitions:
        _, end = eager.get_watermark_offsets(partition, 60)
        while consumer.get_watermark_offsets(partition, 60)[1] < end:
            if time.monotonic() > deadline:
                raise TimeoutError(f"a transaction stays open on {partition.topic}")
            time.sleep(1)
    eager.close()


def messages(name):
    topic = f"{job['name']}.{name}"
    consumer = consumer_of("read_committed")
    unread = set(consumer.list_topics(topic, 60).topics[topic].partitions)
    await_transactions(consumer, [TopicPartition(topic, each) for each in unread])
    consumer.assign([TopicPartition(topic, each, OFFSET_BEGINNING) for each in unread])
    while unread:
        message = consumer.poll(60)
        if message is None:
            raise TimeoutError(f"{topic} could not be read")
        if not message.error():
            yield message
        elif message.error().code() == KafkaError._PARTITION_EOF:
            unread.discard(message.partition())
    consumer.close()


def events(name):
    return [decoded(message.value()) for message in messages(name)]


def check_writes(tuples, expired):
    rows = tuples + expired
    sent = [(f"k{key}", "a", key) for key in keys]
    sent += [(f"k{key}", "b", key) for key in keys if completes(key)]
    found = [(row["k"], name, row[name]) for row in rows for name in "ab" if row[name] is not None]
    expect("writes", found, sent)
    expect("ids of tuples and expiries", [row["_id"] for row in rows], {row["_id"] for row in rows})

    times = defaultdict(list)
    for message in messages("writes.pairs"):
        # What Lakeweir forwards has a header, and a bad write is not Avro.
        if not message.headers() and message.value()[0] == 0:
            times[decoded(message.value())["k"]].append(message.timestamp()[1])
    close = {k for k, at in times.items() if len(at) == 2 and max(at) - min(at) < job["closeMs"]}
    whole = {row["k"] for row in tuples if None not in (row["a"], row["b"])}
    expect("pairs that came in time", close & whole, close)


def check_dead_letters():
    letters = events("dead-letters")
    expect(
        "bad writes",
        [letter["value"] for letter in letters if not letter["file"]],
        [f'{{"k": "k{key}", "a": "bad"}}' for key in keys if has_bad_write(key)],
    )
    expect("bad rows", [letter["file"] for letter in letters if letter["file"]], files)


def check_files(audit):
    staged = [event for event in audit if event["status"] == "staged"]
    expect("DIQM events", [event["file"] for event in staged if event["kind"] == "DIQM"], files)
    batches = {event["batch"] for event in staged if event["kind"] == "DIQM"}
    expect("DPQM events", [event["batch"] for event in staged if event["kind"] == "DPQM"], batches)
    archived = [name for _, _, names in os.walk(job["ingested"]) for name in names]
    expect("archived files", archived, files)


def check_table(database, table, columns, rows, runs):
    expect(f"rows of {table}", database.execute(f"SELECT {columns} FROM {table}"), rows)
    inserts = database.execute(f"SELECT _inserted_at, count(*) FROM {table} GROUP BY 1").fetchall()
    for topic, found in runs.items():
        own = [run for run in found if run.get("localTable") == table]
        done = [run for run in own if run["status"] == "completed" and run["inserted"]]
        told = [(run["lastInsertedAt"], run["inserted"]) for run in done]
        expect(f"runs of {table} on {topic}", told, inserts)


tuples, expired, audit = events("tuples.paired"), events("expired.paired"), events("audit")
check_writes(tuples, expired)
check_dead_letters()
check_files(audit)
runs = {"populate": events("populate"), "audit": audit}
with psycopg.connect(job["database"]) as database:
    for table, rows in (("met_rows", tuples), ("missed_rows", expired)):
        check_table(database, table, "k, a, b", [(r["k"], r["a"], r["b"]) for r in rows], runs)
    orders = [(each, each) for each in range(len(files) * ROWS_A_FILE)]
    check_table(database, "order_rows", "id, amount", orders, runs)
print(json.dumps({"counted": counted, "problems": problems}))
