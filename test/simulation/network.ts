import type { Socket } from 'node:net';
import type { MemoryCluster } from './broker/cluster.js';
import type { Life } from './world.js';

const FATES = [
  'request lost',
  'reply lost',
  'request unanswered',
  'reply never comes',
  'request overtaken',
  'slow reply',
  'replicas lag',
  'leaders move',
  'crash',
  'freeze',
] as const;

export type Fate = (typeof FATES)[number];

/** A process, as the network sees it. */
export interface Caller {
  readonly life: Life;
  /** Absent from one that is never killed. */
  readonly crash?: () => void;
}

const reset = (): Error =>
  Object.assign(new Error('Closed connection'), { name: 'KafkaJSConnectionClosedError' });

/** Carries requests and replies, and decides the fate of each. */
export class Network {
  readonly cluster: MemoryCluster;
  readonly struck: Partial<Record<Fate, number>> = {};
  /** How many requests the mortal processes have sent. */
  requests = 0;
  /** The one of those at which its sender is killed. */
  crashAt: number | undefined;
  readonly #rates = new Map<Fate, number>();
  /** One kind of request has far more faults, so that rare pairs of them meet. */
  #unlucky = '';

  constructor(cluster: MemoryCluster) {
    this.cluster = cluster;
  }

  /** Each seed has its own mix, with some faults left out. */
  misbehave(): void {
    const { chance } = this.cluster.world;
    for (const fate of FATES) {
      const costsSeconds = /unanswered|never|crash|freeze/.test(fate);
      this.#rates.set(fate, chance.pick([0, 0.3, 1]) * (costsSeconds ? 0.002 : 0.015));
    }
    this.#unlucky = chance.pick(['Produce', 'endTxn', 'endTxn', 'txnOffsetCommit', 'joinGroup']);
  }

  /** One fault, mostly on one kind of request. */
  pickOn(kind: string, fate: Fate): void {
    this.#rates.set(fate, 0.03);
    this.#unlucky = kind;
  }

  behave(): void {
    this.#rates.clear();
  }

  strikes(fate: Fate, kind = ''): boolean {
    const rate = (this.#rates.get(fate) ?? 0) * (kind === this.#unlucky ? 15 : 1);
    if (!this.cluster.world.chance.happens(rate)) return false;
    this.struck[fate] = (this.struck[fate] ?? 0) + 1;
    return true;
  }
}

/** What `dial` gives a Link in place of a socket. It carries all of that link's requests. */
export class Connection {
  readonly network: Network;
  readonly #caller: Caller;
  readonly #unanswered = new Set<(error: Error) => void>();
  #isClosed = false;

  constructor(network: Network, caller: Caller) {
    this.network = network;
    this.#caller = caller;
  }

  asSocket(): Socket {
    const socket = {
      connection: this,
      setNoDelay: () => socket,
      setKeepAlive: () => socket,
      once: () => socket,
      destroy: () => {
        this.#isClosed = true;
        for (const reject of this.#unanswered) reject(reset());
      },
    };
    return socket as unknown as Socket;
  }

  send<Answer>(kind: string, serve: () => Promise<Answer>): Promise<Answer> {
    return new Promise((resolve, reject) => {
      if (this.#isClosed) return reject(reset());
      if (this.#caller.life.isDead) return;
      this.#unanswered.add(reject);
      this.#carry(kind, serve, (outcome) => {
        this.#unanswered.delete(reject);
        (outcome ?? Promise.reject(reset())).then(resolve, reject);
      });
    });
  }

  #carry<Answer>(
    kind: string,
    serve: () => Promise<Answer>,
    settle: (outcome?: Promise<Answer>) => void,
  ): void {
    const { network } = this;
    const { life, crash } = this.#caller;
    const { world } = network.cluster;
    const { chance } = world;
    const strikes = (fate: Fate): boolean => network.strikes(fate, kind);
    const cut = (): void => void life.after(1, settle);
    const reply = (outcome: Promise<Answer>): void => {
      if (strikes('reply lost')) cut();
      else if (strikes('slow reply')) life.after(chance.below(500), () => settle(outcome));
      else if (!strikes('reply never comes')) life.after(chance.below(3), () => settle(outcome));
    };
    const arrive = (): void => {
      const outcome = serve();
      void Promise.allSettled([outcome]).then(() => reply(outcome));
    };

    if (strikes('leaders move')) network.cluster.moveLeaders();
    if (strikes('freeze')) life.freeze(chance.below(4000));
    // The request that is on its way when its sender dies may still arrive.
    if (crash && (network.requests++ === network.crashAt || strikes('crash'))) crash();
    if (strikes('request lost')) cut();
    else if (strikes('request overtaken')) {
      cut();
      world.after(chance.below(chance.pick([100, 100, 3000])), arrive);
    } else if (!strikes('request unanswered')) world.after(1 + chance.below(2), arrive);
  }
}
