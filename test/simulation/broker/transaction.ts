import type { World } from '../world.js';
import { Refusal } from './refusal.js';

/** A partition, or a group's offsets. */
export interface Participant {
  mark(producerId: bigint, epoch: number, commits: boolean, nowMs: number): void;
}

const MAX_MARKER_DELAY_MS = 6;

/** What the coordinator knows of one transactional id. As in Kafka, an epoch serves many transactions. */
export class Transaction {
  readonly producerId: bigint;
  readonly #world: World;
  readonly #participants = new Set<Participant>();
  #epoch = -1;
  #state: 'empty' | 'ongoing' | 'ending' | 'ended' = 'empty';
  #commits = false;
  #timeoutMs = 0;
  #cancelTimeout = (): void => {};

  constructor(world: World, producerId: bigint) {
    this.#world = world;
    this.producerId = producerId;
  }

  init(timeoutMs: number): number {
    if (this.#state === 'ongoing') this.#fence();
    if (this.#state === 'ending') throw new Refusal('CONCURRENT_TRANSACTIONS');
    this.#state = 'empty';
    this.#timeoutMs = timeoutMs;
    return ++this.#epoch;
  }

  add(epoch: number, participants: readonly Participant[]): void {
    this.#check(epoch);
    if (this.#state !== 'ongoing') {
      const timer = this.#world.after(this.#timeoutMs, () => this.#fence());
      this.#cancelTimeout = () => this.#world.cancel(timer);
    }
    this.#state = 'ongoing';
    for (const participant of participants) this.#participants.add(participant);
  }

  verify(epoch: number, participant: Participant): void {
    if (epoch !== this.#epoch) throw new Refusal('INVALID_PRODUCER_EPOCH');
    if (this.#state !== 'ongoing' || !this.#participants.has(participant))
      throw new Refusal('INVALID_TXN_STATE');
  }

  end(epoch: number, commits: boolean): void {
    this.#check(epoch);
    if (this.#state === 'ongoing') this.#writeMarkers(commits);
    else if (this.#state === 'empty' || commits !== this.#commits)
      throw new Refusal('INVALID_TXN_STATE');
  }

  #check(epoch: number): void {
    if (epoch !== this.#epoch) throw new Refusal('INVALID_PRODUCER_EPOCH');
    if (this.#state === 'ending') throw new Refusal('CONCURRENT_TRANSACTIONS');
  }

  #fence(): void {
    this.#epoch++;
    this.#writeMarkers(false);
  }

  /** Each marker arrives in its own time, after the producer has its answer. */
  #writeMarkers(commits: boolean): void {
    const world = this.#world;
    this.#cancelTimeout();
    this.#state = 'ending';
    this.#commits = commits;
    for (const participant of this.#participants) {
      world.after(world.chance.below(MAX_MARKER_DELAY_MS), () => {
        participant.mark(this.producerId, this.#epoch, commits, world.nowMs);
        this.#participants.delete(participant);
        if (this.#participants.size === 0) this.#state = 'ended';
      });
    }
  }
}
