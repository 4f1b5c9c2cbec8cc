import { LakeweirError, OutageError } from '../../diagnostics/errors.js';
import { examine, type Finding, isProblem, type Verdict } from '../../diagnostics/finding.js';
import { counted } from '../../diagnostics/wording.js';
import type { ClusterNeeds, TopicNeed } from './cluster-needs.js';
import { DeniedError, errorType } from './kafka-errors.js';
import type { Broker } from './kafkajs-internals.js';
import { GROUP, TRANSACTION } from './link.js';
import { fetchMetadata, type Metadata, type TopicState } from './metadata-request.js';
import { Session } from './session.js';
import { type AdminOptions, configsOf, createTopic } from './topic-admin.js';
import { topicVerdicts } from './topic-verdicts.js';

/** A broker checks the ACL before it finds that no such member or producer exists. */
const NOBODY = 'doctor';
const NO_PRODUCER = { producerId: String(2n ** 62n), producerEpoch: 0 };
const NO_SUCH = /^(UNKNOWN_MEMBER_ID|GROUP_ID_NOT_FOUND|INVALID_PRODUCER_ID_MAPPING)$/;

const firstId = (prefix: string): string => `${prefix}0`;

function denialOf(need: TopicNeed, topic: TopicState): DeniedError | undefined {
  const denied = need.operations.filter((operation) => !topic.allows(operation));
  return denied.length > 0 ? new DeniedError(denied.join(', '), `topic ${need.name}`) : undefined;
}

/** Looks at a cluster without changing a topic, joining a group or fencing a worker. */
export class ClusterChecks {
  readonly #options: AdminOptions;
  readonly #needs: ClusterNeeds;
  readonly #session: Session;

  constructor(options: AdminOptions, needs: ClusterNeeds) {
    this.#options = options;
    this.#needs = needs;
    this.#session = new Session(options);
  }

  /** Rejects with every ACL that is missing. A worker would meet some only with its first result. */
  async requireAccess(): Promise<void> {
    const { topics, groups, transactionalIds } = this.#needs;
    const found = byName(await this.#metadata());
    const denials = [
      ...topics.map((need) => denialOf(need, found.get(need.name)!)),
      ...(await Promise.all([
        ...groups.map((id) => this.#coordinatorDenial(GROUP, id)),
        ...transactionalIds.map((prefix) => this.#coordinatorDenial(TRANSACTION, firstId(prefix))),
      ])),
    ].flatMap((denial) => denial?.message ?? []);
    if (denials.length > 0) throw new LakeweirError(denials.join('\n'));
  }

  async findings(): Promise<Finding[]> {
    let metadata!: Metadata;
    const findings = await examine('kafka', this.#options.brokers.join(','), async () => {
      metadata = await this.#metadata();
      return this.#loginVerdicts(metadata);
    });
    if (findings.some(isProblem)) return findings;
    const brokers = metadata.brokers.map(({ address }) =>
      examine('broker', address, () => this.#reach(address)),
    );
    findings.push(...(await Promise.all(brokers)).flat());
    // Each later check would wait for the same broker.
    if (findings.some(isProblem)) return findings;

    const { topics, groups, transactionalIds } = this.#needs;
    const found = byName(metadata);
    for (const need of topics) {
      // Only a command uses it, and that may log in as another user.
      if (need.operations.length === 0 && !found.get(need.name)!.allows('DescribeConfigs'))
        continue;
      findings.push(
        ...(await examine('topic', need.name, () => this.#topic(need, found, metadata))),
      );
    }
    const coordinated = [
      ...groups.map((groupId) =>
        examine('group', groupId, () =>
          this.#probe(GROUP, groupId, metadata, (broker) =>
            broker.heartbeat({ groupId, memberId: NOBODY, groupGenerationId: 0 }),
          ),
        ),
      ),
      ...transactionalIds.map((prefix) =>
        examine('transactions', `${prefix}*`, () =>
          this.#probe(TRANSACTION, firstId(prefix), metadata, (broker) =>
            broker.endTxn({
              ...NO_PRODUCER,
              transactionalId: firstId(prefix),
              transactionResult: false,
            }),
          ),
        ),
      ),
    ];
    return [...findings, ...(await Promise.all(coordinated)).flat()];
  }

  close(): void {
    this.#session.close();
  }

  #metadata(): Promise<Metadata> {
    const names = this.#needs.topics.map(({ name }) => name);
    return this.#session.ask(({ anyBroker }) => fetchMetadata(anyBroker, names));
  }

  /** Any other fault, such as a coordinator that is still starting, is for the worker to wait out. */
  #coordinatorDenial(coordinatorType: number, groupId: string): Promise<DeniedError | undefined> {
    return this.#session.ask(({ anyBroker }) =>
      anyBroker.findGroupCoordinator({ groupId, coordinatorType }).then(
        () => undefined,
        (error) => (error instanceof DeniedError ? error : undefined),
      ),
    );
  }

  #loginVerdicts({ brokers }: Metadata): Verdict[] {
    const { tls, sasl } = this.#options;
    const login = sasl ? `${sasl.mechanism} login as ${sasl.username}` : 'no SASL';
    const summary = `${counted(brokers.length, 'broker')}, ${tls ? 'TLS' : 'no TLS'}, ${login}.`;
    return sasl?.mechanism === 'plain' && !tls
      ? [['warning', `${summary} The password crosses the network unencrypted. Use TLS.`]]
      : [['ok', summary]];
  }

  /** The address that a broker advertises may not be the one that reaches it from here. */
  async #reach(address: string): Promise<string> {
    await this.#inSession(address, (session) =>
      session.ask(({ anyBroker }) => fetchMetadata(anyBroker, [])),
    ).catch(adding("It advertises this address. Check the broker's advertised.listeners."));
    return 'It answers at the address that it advertises.';
  }

  async #topic(
    need: TopicNeed,
    found: Map<string, TopicState>,
    { brokers }: Metadata,
  ): Promise<Verdict[]> {
    const topic = found.get(need.name)!;
    const denial = denialOf(need, topic);
    if (denial) throw denial;
    if (need.isForeign) {
      return [
        topic.partitions.length > 0
          ? ['ok', 'Lakeweir may read it.']
          : ['problem', 'This source does not exist. Create it, or correct its name.'],
      ];
    }
    if (topic.partitions.length === 0) {
      await this.#session.ask((link) =>
        createTopic(link, need, this.#options, { validateOnly: true }),
      );
      return [['ok', 'It is missing, and Lakeweir may create it.']];
    }
    const configs = await this.#session.ask(({ anyBroker }) => configsOf(anyBroker, need.name));
    const inputPartitions = need.stateOf
      ? found.get(need.stateOf)?.partitions.length || undefined
      : undefined;
    const { partitions } = topic;
    return topicVerdicts(
      need,
      { partitions, configs, inputPartitions, brokers: brokers.length },
      this.#options,
    );
  }

  async #probe(
    kind: typeof GROUP | typeof TRANSACTION,
    id: string,
    { brokers }: Metadata,
    request: (coordinator: Broker) => Promise<unknown>,
  ): Promise<string> {
    const anyAddress = brokers[0]!.address;
    const setting = kind === GROUP ? 'offsets.topic' : 'transaction.state.log';
    const { coordinator } = await this.#inSession(anyAddress, (session) =>
      session.ask(({ anyBroker }) =>
        anyBroker.findGroupCoordinator({ groupId: id, coordinatorType: kind }),
      ),
    ).catch(
      adding(`Check that the cluster has as many brokers as its ${setting}.replication.factor.`),
    );
    await this.#inSession(`${coordinator.host}:${coordinator.port}`, (session) =>
      session.ask(({ anyBroker }) =>
        request(anyBroker).catch((error) => {
          if (!NO_SUCH.test(errorType(error) ?? '')) throw error;
        }),
      ),
    );
    return 'Lakeweir may use it.';
  }

  async #inSession<T>(address: string, work: (session: Session) => Promise<T>): Promise<T> {
    const session = new Session({ ...this.#options, brokers: [address] });
    return work(session).finally(() => session.close());
  }
}

const byName = ({ topics }: Metadata): Map<string, TopicState> =>
  new Map(topics.map((topic) => [topic.name, topic]));

/** Adds the likely cause to an outage. */
const adding =
  (advice: string) =>
  (error: unknown): never => {
    throw error instanceof OutageError ? new OutageError(`${error.message} ${advice}`) : error;
  };
