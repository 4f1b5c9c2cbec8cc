import kafkajs from 'kafkajs';
import { OutageError } from '../../diagnostics/errors.js';
import type { Logger } from '../../diagnostics/logger.js';
import { untilAborted, within } from '../../time/waiting.js';
import { FencedError, type Lease } from '../event-log.js';
import { errorType } from './kafka-errors.js';
import type { Broker, Joined } from './kafkajs-internals.js';
import { GROUP } from './link.js';
import { Session, type SessionOptions } from './session.js';
import { assignSticky } from './sticky-assignment.js';

export interface MembershipOptions extends SessionOptions {
  readonly sessionTimeoutMs: number;
  readonly logger: Logger;
}

export interface Group {
  readonly id: string;
  readonly topic: string;
  readonly partitions: number;
}

const { MemberMetadata, MemberAssignment } = kafkajs.AssignerProtocol;
const PROTOCOL = 'lakeweir-sticky';
const MAX_HEARTBEAT_GAP_MS = 1500;
const JOIN_MARGIN_MS = 10_000;
const LEAVE_PATIENCE_MS = 2000;
const REJOIN = ['REBALANCE_IN_PROGRESS', 'ILLEGAL_GENERATION', 'UNKNOWN_MEMBER_ID'];

/**
 * One process's place in a consumer group. The group only shares out the work: fencing is by
 * transactional id, so tasks run on through a rebalance, and only those that move are revoked.
 */
export class Membership {
  readonly #options: MembershipOptions;
  readonly #group: Group;
  readonly #grant: (leases: Lease[]) => void;
  readonly #owned = new Map<number, AbortController>();
  readonly #awaitingWord: (() => void)[] = [];
  #memberId = '';
  /** Undefined while it must join. */
  #generation: number | undefined;

  constructor(options: MembershipOptions, group: Group, grant: (leases: Lease[]) => void) {
    this.#options = options;
    this.#group = group;
    this.#grant = grant;
  }

  async run(leave: AbortSignal): Promise<void> {
    const { clock, logger, sessionTimeoutMs } = this.#options;
    const session = new Session(this.#options);
    try {
      while (!leave.aborted) {
        await untilAborted(this.#speak(session), leave).catch((error) => {
          if (!(error instanceof OutageError)) throw error;
          logger.warn({ group: this.#group.id }, `${error.message} Retrying.`);
        });
        if (this.#generation === undefined) continue;
        await clock.sleep(Math.min(sessionTimeoutMs / 4, MAX_HEARTBEAT_GAP_MS), leave);
      }
    } finally {
      session.close();
      for (const revoke of this.#owned.values()) revoke.abort();
      await this.#leave();
    }
  }

  #ask(session: Session, request: (coordinator: Broker) => Promise<unknown>): Promise<unknown> {
    const { id, topic } = this.#group;
    const timeoutMs = this.#options.sessionTimeoutMs + JOIN_MARGIN_MS;
    return session.ask(
      async (link) => request(await link.coordinator(GROUP, id, topic)),
      timeoutMs,
    );
  }

  #speak(session: Session): Promise<unknown> {
    return this.#ask(session, async (coordinator) => {
      const member = { groupId: this.#group.id, memberId: this.#memberId };
      try {
        if (this.#generation === undefined) await this.#join(session, coordinator);
        else await coordinator.heartbeat({ ...member, groupGenerationId: this.#generation });
        for (const tell of this.#awaitingWord.splice(0)) tell();
      } catch (error) {
        const type = errorType(error) ?? '';
        if (!REJOIN.includes(type)) throw error;
        this.#generation = undefined;
        if (type === 'UNKNOWN_MEMBER_ID') this.#memberId = '';
      }
    });
  }

  async #join(session: Session, coordinator: Broker): Promise<void> {
    const { id: groupId, topic } = this.#group;
    const { sessionTimeoutMs } = this.#options;
    const userData = Buffer.from(JSON.stringify([...this.#owned.keys()]));
    const joined = await coordinator.joinGroup({
      groupId,
      memberId: this.#memberId,
      sessionTimeout: sessionTimeoutMs,
      rebalanceTimeout: sessionTimeoutMs,
      groupProtocols: [
        {
          name: PROTOCOL,
          metadata: MemberMetadata.encode({ version: 0, topics: [topic], userData }),
        },
      ],
    });
    const { memberId, generationId } = joined;
    this.#memberId = memberId;
    const groupAssignment = memberId === joined.leaderId ? this.#assign(joined) : [];
    const { memberAssignment } = await coordinator.syncGroup({
      groupId,
      memberId,
      generationId,
      groupAssignment,
    });
    this.#generation = generationId;
    this.#own(session, MemberAssignment.decode(memberAssignment)?.assignment[topic] ?? []);
  }

  #assign({ members }: Joined): { memberId: string; memberAssignment: Buffer }[] {
    const { topic, partitions } = this.#group;
    const owned = new Map<string, number[]>(
      members.map(({ memberId, memberMetadata }) => [
        memberId,
        JSON.parse(MemberMetadata.decode(memberMetadata)!.userData.toString()),
      ]),
    );
    return [...assignSticky(partitions, owned)].map(([memberId, share]) => ({
      memberId,
      memberAssignment: MemberAssignment.encode({
        version: 0,
        assignment: { [topic]: share },
        userData: Buffer.alloc(0),
      }),
    }));
  }

  #own(session: Session, partitions: readonly number[]): void {
    const lost = [...this.#owned.keys()].filter((partition) => !partitions.includes(partition));
    const gained = partitions.filter((partition) => !this.#owned.has(partition));
    if (lost.length + gained.length > 0) {
      this.#options.logger.info({ group: this.#group.id, partitions }, 'Serving partitions');
    }
    for (const partition of lost) {
      this.#owned.get(partition)!.abort();
      this.#owned.delete(partition);
    }
    this.#grant(
      gained.map((partition) => {
        const revoke = new AbortController();
        this.#owned.set(partition, revoke);
        const lease: Lease = {
          partition,
          revoked: revoke.signal,
          confirm: () => new Promise((resolve) => this.#awaitingWord.push(resolve)),
          saveOffset: (offset) => this.#saveOffset(session, lease, offset),
        };
        return lease;
      }),
    );
  }

  /** The group takes offsets only from its present generation, so a rebalance is waited out. */
  async #saveOffset(session: Session, lease: Lease, offset: number): Promise<void> {
    const { id: groupId, topic } = this.#group;
    const topics = [
      { topic, partitions: [{ partition: lease.partition, offset: String(offset) }] },
    ];
    const save = async (coordinator: Broker): Promise<boolean> => {
      if (this.#generation === undefined || lease.revoked.aborted) return false;
      try {
        const member = { groupId, memberId: this.#memberId, groupGenerationId: this.#generation };
        await coordinator.offsetCommit({ ...member, topics });
        return true;
      } catch (error) {
        if (REJOIN.includes(errorType(error) ?? '')) return false;
        throw error;
      }
    };
    while (!(await this.#ask(session, save))) {
      if (lease.revoked.aborted) throw new FencedError(`${groupId} has moved a partition.`);
      await untilAborted(lease.confirm(), lease.revoked);
    }
  }

  /** Lets the others take over at once. If it fails, they do when the session times out. */
  async #leave(): Promise<void> {
    if (this.#memberId === '') return;
    const session = new Session(this.#options);
    const member = { groupId: this.#group.id, memberId: this.#memberId };
    const left = this.#ask(session, (coordinator) =>
      coordinator.leaveGroup(member).catch(() => {}),
    );
    await within(
      left.catch(() => {}),
      LEAVE_PATIENCE_MS,
      this.#options.clock,
    );
    session.close();
  }
}
