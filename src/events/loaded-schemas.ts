import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { LakeweirError } from '../diagnostics/errors.js';
import { parseStored } from '../diagnostics/stored-json.js';
import type { WriterField } from './avro-schema.js';
import type { SchemaRegistry } from './schema-registry.js';

const FORMAT_VERSION = 1;
const storedSchema = z.object({ schemas: z.record(z.string(), z.array(z.string())) });

/** By id, as `SchemaRegistry.texts` gives them. */
export type SchemaTexts = Readonly<Record<number, readonly string[]>>;

const pathIn = (dataFolder: string): string => join(dataFolder, 'log', 'schemas.json');

/** The Avro schemas that came with loaded recordings, which stand in for their registry. */
export class LoadedSchemas implements SchemaRegistry {
  readonly #schemas: SchemaTexts;

  private constructor(schemas: SchemaTexts) {
    this.#schemas = schemas;
  }

  static in(dataFolder: string): LoadedSchemas | undefined {
    const path = pathIn(dataFolder);
    if (!existsSync(path)) return undefined;
    const { schemas } = parseStored(readFileSync(path), path, storedSchema, FORMAT_VERSION);
    return new LoadedSchemas(schemas);
  }

  static add(dataFolder: string, added: SchemaTexts): void {
    const ids = Object.keys(added).map(Number);
    if (ids.length === 0) return;
    const loaded = LoadedSchemas.in(dataFolder);
    const known = loaded ? loaded.#schemas : {};
    const clash = ids.find((id) => known[id] && !isDeepStrictEqual(known[id], added[id]));
    if (clash !== undefined) {
      throw new LakeweirError(
        `An earlier recording in ${dataFolder} has another schema with the id ${clash}. Load this one with another --data.`,
      );
    }
    const path = pathIn(dataFolder);
    const text = JSON.stringify({ version: FORMAT_VERSION, schemas: { ...known, ...added } });
    writeFileSync(`${path}.tmp`, text, { flush: true });
    renameSync(`${path}.tmp`, path);
  }

  async texts(id: number): Promise<string[]> {
    return [...(this.#schemas[id] ?? [])];
  }

  async find(id: number): Promise<WriterField[] | string> {
    const texts = await this.texts(id);
    if (texts.length === 0) return `schema id ${id} is not in the recording`;
    return (await import('./avro-schema.js')).writerFields(texts);
  }
}
