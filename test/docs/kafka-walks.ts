/** The shell has $TOPOLOGY_NAME, $BROKER, $KAFKA_BROKERS, $SCHEMA_REGISTRY_URL, $KAFKA_JARS and $PYTHON. */
import { LIGHT_JVM } from '../services/kafka-cluster.js';
import { blockWith, INSTALLED, running, type Step, saving, type Walk } from './steps.js';

const OWN_NAMES = { 'localhost:9092': '$BROKER', ' plant.': ' $TOPOLOGY_NAME.' };
const EXAMPLE: Step = { command: 'cp "$REPOSITORY"/examples/plain-clients/* .' };

/** Kafka's scripts come only with its download. Each runs one class of its jars. */
const kafkaScript = (name: string, main: string): Step => ({
  command: `echo 'exec java ${LIGHT_JVM.join(' ')} -cp "$KAFKA_JARS" org.apache.kafka.tools.${main} "$@"' > ${name}
chmod +x ${name}; PATH=$PATH:$PWD`,
});

/** Presses Ctrl-C once a program has printed two lines, and prints those in one order and spelling. */
const AFTER_TWO_LINES = `afterTwoLines() {
  : > lines; command "$@" > lines &
  until (($(wc -l < lines) >= 2)); do kill -0 $!; sleep 0.1; done
  kill -INT $!; wait $!; jq -c '[.device, .temperature + 0, .pressure, ._id]' lines | sort
}
node() { afterTwoLines node "$@"; }; python3() { afterTwoLines "$PYTHON" "$@"; }`;
const TWO_TUPLES = '["p1",71.5,2.4,"press_ready-…"]\n["p2",64,3.1,"press_ready-…"]\n';

const PLAIN_CLIENTS: readonly Step[] = [
  INSTALLED,
  EXAMPLE,
  running(blockWith('docs/producers.md', 'kafkajs-producer.js'), { python3: '"$PYTHON"' }),
  { command: AFTER_TWO_LINES },
  {
    ...running(blockWith('docs/consumers.md', 'kafkajs-consumer.js')),
    printed: TWO_TUPLES.repeat(2),
  },
];

const ONE_BROKER = `name: \${TOPOLOGY_NAME}
partitions: 2
kafka: {brokers: "\${KAFKA_BROKERS}", replicationFactor: 1}
tables:
  press: {key: [device], columns: {device: string, temperature: double}}
monitors:
  press_ready: {table: press, watch: [temperature]}
`;

const DEPLOYMENT: readonly Step[] = [
  saving('lakeweir.yaml', ONE_BROKER),
  kafkaScript('kafka-topics.sh', 'TopicCommand'),
  running(blockWith('docs/operations.md', 'kafka-topics.sh')),
  {
    command: `lakeweir doctor --json | jq -c 'select(.check == "topic") | .status' | uniq`,
    printed: '"ok"\n',
  },
  running(blockWith('docs/producers.md', 'kcat'), OWN_NAMES),
  running(blockWith('docs/operations.md', '--workers 4'), { '--workers 4': '--workers 4 --drain' }),
  {
    command: 'lakeweir read tuples.press_ready --json',
    printed: '{"device":"p1","temperature":71.5,"_id":"…"}\n',
  },
];

export const KAFKA_WALKS: readonly Walk[] = [
  { name: 'the plain Kafka clients', steps: PLAIN_CLIENTS },
  { name: "a deployment on an administrator's topics, fed by kcat", steps: DEPLOYMENT },
];

/** test/operations/secured-kafka.test.ts follows these, since it has a broker that enforces ACLs. */
export const grantingAcls = (user: string): Step[] => [
  kafkaScript('kafka-acls.sh', 'AclCommand'),
  { command: 'touch admin.properties' },
  running(blockWith('docs/security.md', 'kafka-acls.sh'), {
    ...OWN_NAMES,
    'User:lakeweir': `User:${user}`,
  }),
];
