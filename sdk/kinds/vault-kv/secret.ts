import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import * as z from 'zod';
import type { Door } from '../../system/doors/door.ts';
import { readJson } from '../common/json.ts';
import { read, run, type Server } from './client.ts';

export interface Place extends Server {
  /** With its final slash. */
  mount: string;
  name: string;
  versioned: boolean;
}

export interface Settings {
  max_versions: number;
  cas_required: boolean;
  delete_version_after: string;
  custom_metadata: Record<string, string>;
}

export interface History {
  settings: Settings;
  /** 0 if nothing was ever written. */
  latest: number;
  /** Oldest first. */
  versions: Map<number, 'live' | 'deleted' | 'destroyed'>;
}

const Metadata = z.object({
  data: z.object({
    max_versions: z.int(),
    cas_required: z.boolean(),
    delete_version_after: z.string(),
    custom_metadata: z.record(z.string(), z.string()).nullish(),
    current_version: z.int(),
    versions: z.record(z.string(), z.object({ destroyed: z.boolean(), deletion_time: z.string() })).nullish(),
  }),
});
const Versioned = z.object({ data: z.object({ metadata: z.object({ version: z.int() }) }) });
const Limited = z.object({ data: z.object({ max_versions: z.int() }) });
const ANSWER = "Vault's answer";

/** A secret. Its data stays JSON text, since parsing would round a large number. */
export class Secret {
  constructor(
    private readonly place: Place,
    private readonly door: Door,
  ) {}

  /** The current version, or the one asked for. */
  async data(version?: number): Promise<{ json: string; version?: number } | undefined> {
    const text = await read(this.place, this.door, this.#path('data'), ...(version ? [`version=${version}`] : []));
    if (text === undefined) return undefined;
    // Validate first: the tree parser tolerates errors, so a truncated answer would look complete.
    readJson(z.object({}), text, ANSWER);
    const tree = parseTree(text);
    const node = tree && findNodeAtLocation(tree, this.place.versioned ? ['data', 'data'] : ['data']);
    if (!tree || node?.type !== 'object') return undefined;
    const number = this.place.versioned ? findNodeAtLocation(tree, ['data', 'metadata', 'version'])?.value : undefined;
    return { json: text.slice(node.offset, node.offset + node.length), version: number };
  }

  async history(): Promise<History | undefined> {
    const text = await read(this.place, this.door, this.#path('metadata'));
    if (text === undefined) return undefined;
    const { data } = readJson(Metadata, text, ANSWER);
    const { max_versions, cas_required, delete_version_after } = data;
    const versions: History['versions'] = new Map();
    for (const [number, { destroyed, deletion_time }] of Object.entries(data.versions ?? {}))
      versions.set(
        Number(number),
        destroyed ? 'destroyed' : Date.parse(deletion_time) <= Date.now() ? 'deleted' : 'live',
      );
    const settings = { max_versions, cas_required, delete_version_after, custom_metadata: data.custom_metadata ?? {} };
    return { settings, latest: data.current_version, versions };
  }

  /** The number of the newest version, deleted or not, for a token that may not read the history. */
  async latest(): Promise<number> {
    const text = await read(this.place, this.door, this.#path('data'));
    return text === undefined ? 0 : readJson(Versioned, text, ANSWER).data.metadata.version;
  }

  /** The engine's own `max_versions`, which is 0 unless it was set. */
  async enginesLimit(): Promise<number> {
    const text = await read(this.place, this.door, `${this.place.mount}config`);
    return text === undefined ? 0 : readJson(Limited, text, ANSWER).data.max_versions;
  }

  /** Writes a version after the one numbered `latest`, if that is known, and gives its number. */
  async put(json: string, latest?: number): Promise<number | undefined> {
    if (!this.place.versioned) return void (await this.#write('data', json));
    const body = `{"data":${json},"options":${JSON.stringify({ cas: latest })}}`;
    return JSON.parse(await this.#write('data', body)).data.version;
  }

  async configure(settings: Settings): Promise<void> {
    await this.#write('metadata', JSON.stringify(settings));
  }

  async mark(how: 'delete' | 'undelete', version: number): Promise<void> {
    await this.#write(how, JSON.stringify({ versions: [version] }));
  }

  /** `data` hides the current version, where there are versions. `metadata` erases all. */
  async remove(what: 'data' | 'metadata'): Promise<void> {
    await run(this.place, this.door, ['delete', '--', this.#path(what)]);
  }

  #write(api: string, json: string): Promise<string> {
    return run(this.place, this.door, ['write', '-format=json', '-force', '--', this.#path(api), '-'], json);
  }

  #path(api: string): string {
    const { mount, name, versioned } = this.place;
    return versioned ? `${mount}${api}/${name}` : mount + name;
  }
}
