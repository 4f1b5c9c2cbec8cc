import kafkajs, { type AclEntry, type Admin, type Kafka } from 'kafkajs';
import { expect } from 'vitest';

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } = kafkajs;

type Row = Record<string, unknown>;

const RESOURCES: Record<string, number> = {
  topic: AclResourceTypes.TOPIC,
  group: AclResourceTypes.GROUP,
  'transactional-id': AclResourceTypes.TRANSACTIONAL_ID,
};
const OPERATIONS: Record<string, number> = {
  Read: AclOperationTypes.READ,
  Write: AclOperationTypes.WRITE,
  Create: AclOperationTypes.CREATE,
  Describe: AclOperationTypes.DESCRIBE,
  DescribeConfigs: AclOperationTypes.DESCRIBE_CONFIGS,
};

/** The three ACLs of docs/security.md, in the form of `lakeweir topics --acls`. */
export const prefixAcls = (topology: string): Row[] =>
  [
    ['topic', 'Read Write DescribeConfigs Create'],
    ['group', 'Read'],
    ['transactional-id', 'Write'],
  ].map(([resource, operations]) => ({
    resource,
    name: `${topology}.`,
    pattern: 'prefixed',
    operations,
  }));

/** Does what `lakeweir topics` asks of a cluster's administrator. */
export class Administrator {
  readonly #kafka: Kafka;

  constructor(broker: string) {
    this.#kafka = new kafkajs.Kafka({ brokers: [broker], logLevel: kafkajs.logLevel.NOTHING });
  }

  async publish(topic: string, values: readonly string[]): Promise<void> {
    const producer = this.#kafka.producer();
    await producer.connect();
    await producer
      .send({ topic, messages: values.map((value) => ({ value })) })
      .finally(() => producer.disconnect());
  }

  async use<T>(work: (admin: Admin) => Promise<T>): Promise<T> {
    const admin = this.#kafka.admin();
    await admin.connect();
    return work(admin).finally(() => admin.disconnect());
  }

  createTopics(rows: readonly Row[]): Promise<void> {
    const topics = rows.map((row) => ({
      topic: String(row.topic),
      numPartitions: Number(row.partitions),
      replicationFactor: Number(row.replicationFactor),
      configEntries: String(row.configs)
        .split(' ')
        .map((entry) => ({ name: entry.split('=')[0]!, value: entry.split('=')[1]! })),
    }));
    return this.use(async (admin) => {
      await admin.createTopics({ topics, waitForLeaders: false });
      await expect
        .poll(() => admin.listTopics(), { timeout: 10_000 })
        .toEqual(expect.arrayContaining(topics.map(({ topic }) => topic)));
    });
  }

  /** Resolves once the broker knows the ACLs. */
  grant(user: string, rows: readonly Row[]): Promise<void> {
    const acl = rows.flatMap((row) =>
      String(row.operations)
        .split(' ')
        .map(
          (operation): AclEntry => ({
            resourceType: RESOURCES[String(row.resource)]!,
            resourceName: String(row.name),
            resourcePatternType:
              row.pattern === 'prefixed'
                ? ResourcePatternTypes.PREFIXED
                : ResourcePatternTypes.LITERAL,
            principal: `User:${user}`,
            host: '*',
            operation: OPERATIONS[operation]!,
            permissionType: AclPermissionTypes.ALLOW,
          }),
        ),
    );
    return this.use(async (admin) => {
      await admin.createAcls({ acl });
      await expect
        .poll(async () => (await admin.describeAcls(acl.at(-1)!)).resources, { timeout: 10_000 })
        .toHaveLength(1);
    });
  }
}
