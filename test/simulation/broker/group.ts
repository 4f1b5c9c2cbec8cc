import type { Broker, Joined } from '../../../src/log/kafka/kafkajs-internals.js';
import type { World } from '../world.js';
import { Refusal } from './refusal.js';
import type { Participant } from './transaction.js';

type Request<Call extends 'joinGroup' | 'syncGroup'> = Parameters<Broker[Call]>[0];

interface Member {
  readonly memberId: string;
  readonly memberMetadata: Buffer;
  readonly sessionMs: number;
  heardMs: number;
  /** Set while it waits for the others to join. */
  admit: ((joined: Joined) => void) | undefined;
}

const WATCH_MS = 250;

/** A consumer group of the classic protocol, and its offsets. */
export class Group implements Participant {
  /** By `topic partition`. */
  readonly offsets = new Map<string, string>();
  readonly #world: World;
  readonly #members = new Map<string, Member>();
  readonly #uncommitted = new Map<bigint, [string, string][]>();
  readonly #syncing: (() => void)[] = [];
  #assignments: Map<string, Buffer> | undefined;
  #joiningSinceMs: number | undefined;
  #generation = 0;
  #nextMember = 0;

  constructor(world: World) {
    this.#world = world;
    this.#watch();
  }

  join({ memberId: known, sessionTimeout, groupProtocols }: Request<'joinGroup'>): Promise<Joined> {
    if (known !== '') this.#hear(known);
    const memberId = known || `member-${this.#nextMember++}`;
    return new Promise((admit) => {
      const memberMetadata = groupProtocols[0]!.metadata;
      const times = { sessionMs: sessionTimeout, heardMs: this.#world.nowMs };
      this.#members.set(memberId, { memberId, memberMetadata, admit, ...times });
      this.#rebalance();
    });
  }

  async sync(request: Request<'syncGroup'>): Promise<{ memberAssignment: Buffer }> {
    const { memberId, generationId, groupAssignment } = request;
    this.heartbeat(memberId, generationId);
    if (groupAssignment.length > 0) {
      this.#assignments ??= new Map(
        groupAssignment.map((to) => [to.memberId, to.memberAssignment]),
      );
      for (const wake of this.#syncing.splice(0)) wake();
    }
    if (!this.#assignments) await new Promise<void>((wake) => this.#syncing.push(wake));
    if (!this.#assignments) throw new Refusal('REBALANCE_IN_PROGRESS');
    return { memberAssignment: this.#assignments.get(memberId)! };
  }

  heartbeat(memberId: string, generation: number): void {
    this.#hear(memberId);
    if (generation !== this.#generation) throw new Refusal('ILLEGAL_GENERATION');
    if (this.#joiningSinceMs !== undefined) throw new Refusal('REBALANCE_IN_PROGRESS');
  }

  leave(memberId: string): void {
    if (this.#members.delete(memberId)) this.#rebalance();
  }

  commitWith(producerId: bigint, offsets: readonly [string, string][]): void {
    this.#uncommitted.set(producerId, [...(this.#uncommitted.get(producerId) ?? []), ...offsets]);
  }

  mark(producerId: bigint, _epoch: number, commits: boolean): void {
    for (const [place, offset] of this.#uncommitted.get(producerId) ?? [])
      if (commits) this.offsets.set(place, offset);
    this.#uncommitted.delete(producerId);
  }

  #hear(memberId: string): void {
    const member = this.#members.get(memberId);
    if (!member) throw new Refusal('UNKNOWN_MEMBER_ID');
    member.heardMs = this.#world.nowMs;
  }

  #rebalance(): void {
    this.#joiningSinceMs ??= this.#world.nowMs;
    this.#assignments = undefined;
    for (const wake of this.#syncing.splice(0)) wake();
    const members = [...this.#members.values()];
    if (members.some(({ admit }) => !admit)) return;
    this.#joiningSinceMs = undefined;
    const generationId = ++this.#generation;
    const leaderId = members[0]?.memberId ?? '';
    for (const member of members) {
      member.admit!({ generationId, leaderId, memberId: member.memberId, members });
      member.admit = undefined;
      member.heardMs = this.#world.nowMs;
    }
  }

  /** Drops members that are silent, or late for a rebalance. */
  #watch(): void {
    const { nowMs } = this.#world;
    for (const { memberId, admit, heardMs, sessionMs } of [...this.#members.values()]) {
      const sinceMs = Math.min(heardMs, this.#joiningSinceMs ?? heardMs);
      if (!admit && nowMs - sinceMs > sessionMs) this.leave(memberId);
    }
    this.#world.after(WATCH_MS, () => this.#watch());
  }
}
