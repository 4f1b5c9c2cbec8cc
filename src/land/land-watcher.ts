import { landEvent } from '../events/land-events.js';
import type { Topics } from '../events/topics.js';
import { Outbox } from '../log/outbox.js';
import { isTaken } from './batch-plan.js';
import { fingerprint } from './fingerprints.js';
import { unsettledMs } from './ingest.js';
import { isUntouched, type LandFile } from './land-file.js';
import { withLedger } from './session.js';
import type { Site } from './site.js';

/** Publishes a `land` event for each file of an entity once it is finished. */
export class LandWatcher {
  readonly #site: Site;
  readonly #topics: Topics;
  #announced = new Map<string, LandFile>();

  constructor(site: Site, topics: Topics) {
    this.#site = site;
    this.#topics = topics;
  }

  /** Announces what is finished. Resolves how long each of the other files has yet to settle. */
  async scan(): Promise<number[]> {
    const { entity, folder } = this.#site;
    const files = (await folder.list((name) => isTaken(entity, name))).filter(
      (file) => !file.oddity,
    );
    const waitsMs = files.map((file) => unsettledMs(this.#site, file));
    const finished = files.filter((_, index) => waitsMs[index] === 0);
    const fresh = finished.filter((file) => !isUntouched(file, this.#announced.get(file.name)));
    if (fresh.length > 0) await this.#announce(entity.archive ? fresh : await this.#untaken(fresh));
    this.#announced = new Map(finished.map((file) => [file.name, file]));
    return waitsMs.filter((waitMs) => waitMs > 0);
  }

  #untaken(files: readonly LandFile[]): Promise<LandFile[]> {
    return withLedger(this.#site, (ledger) =>
      files.filter(({ name, identity }) => ledger.lastTaken(name)?.identity !== identity),
    );
  }

  async #announce(files: readonly LandFile[]): Promise<void> {
    if (files.length === 0) return;
    const entity = this.#site.entity.name;
    const writer = await this.#topics.eventWriter(landEvent);
    const outbox = new Outbox();
    for (const { name, identity } of files) {
      const _id = `${entity}-${fingerprint(name, identity)}`;
      writer.add(outbox, { _id, entity, file: name, asOf: null, mode: null }, entity);
    }
    await this.#topics.log.announce(outbox.take());
  }
}
