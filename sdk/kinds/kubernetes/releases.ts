import { gunzipSync } from 'node:zlib';
import { parseAllDocuments } from 'yaml';
import * as z from 'zod';
import { InvalidInput } from '../../../shared/protocol/parse.ts';
import { messageOf } from '../../system/errors.ts';
import { isObject, readJson } from '../common/json.ts';
import type { Cluster } from './cluster.ts';
import { idAt, type KubeObject, typeOf } from './objects.ts';

const MOST_RECORD_BYTES = 256 << 20;

const Manifested = z.object({ manifest: z.string().optional() });
const Stored = Manifested.extend({ hooks: z.array(Manifested).nullish() });

export interface Release {
  name: string;
  namespace: string;
  storage: 'secrets' | 'configmaps';
}

/** What one revision of a release consists of, by id. */
export interface Contents {
  objects: string[];
  /** Objects that Helm leaves in place when they drop out of the release. */
  kept: string[];
  hooks: string[];
}

/** Helm's record of each revision, oldest first. */
export async function recordsOf(cluster: Cluster, { name, namespace, storage }: Release): Promise<KubeObject[]> {
  const records = await cluster.get([storage, `--namespace=${namespace}`, `--selector=owner=helm,name=${name}`]);
  return records.sort((a, b) => revisionOf(a) - revisionOf(b));
}

export function revisionOf({ metadata }: KubeObject): number {
  return Number(metadata.labels?.version);
}

/** The last revision, and the last that succeeded: an upgrade after a failed one starts from that. */
export function currentOf(records: readonly KubeObject[]): KubeObject[] {
  return records.filter(({ metadata }, at) => at === records.length - 1 || metadata.labels?.status === 'deployed');
}

export function contentsOf(record: KubeObject): Contents {
  const stored = record.data?.release ?? '';
  const packed = Buffer.from(record.kind === 'Secret' ? String(Buffer.from(stored, 'base64')) : stored, 'base64');
  const what = `Helm's record ${record.metadata.name}`;
  const release = readJson(Stored, String(orDamaged(what, () => unpacked(packed))), what);
  const objectsOf = (manifest?: string): KubeObject[] => orDamaged(what, () => objectsIn(manifest));

  const idIn = (object: KubeObject): string => {
    const { name, namespace } = object.metadata;
    return idAt({ type: typeOf(object), namespace: namespace || record.metadata.namespace, name });
  };
  const objects = objectsOf(release.manifest);
  const isKept = ({ metadata }: KubeObject): boolean => metadata.annotations?.['helm.sh/resource-policy'] === 'keep';
  return {
    objects: objects.map(idIn),
    kept: objects.filter(isKept).map(idIn),
    hooks: (release.hooks ?? []).flatMap(({ manifest }) => objectsOf(manifest)).map(idIn),
  };
}

function unpacked(stored: Buffer): Buffer {
  return stored[0] === 0x1f ? gunzipSync(stored, { maxOutputLength: MOST_RECORD_BYTES }) : stored;
}

function orDamaged<Result>(what: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw new InvalidInput(`${what} is damaged: ${messageOf(error)}`);
  }
}

/** Parses leniently: Helm has accepted the text, so errors such as a repeated key are ignored. */
function objectsIn(manifest = ''): KubeObject[] {
  const flatten = (value: unknown): KubeObject[] => {
    if (!isObject(value)) return [];
    if (String(value.kind).endsWith('List') && Array.isArray(value.items)) return value.items.flatMap(flatten);
    return typeof value.apiVersion === 'string' && isObject(value.metadata) && value.metadata.name
      ? [value as unknown as KubeObject]
      : [];
  };
  const documents = parseAllDocuments(manifest, { uniqueKeys: false, merge: true, logLevel: 'silent' });
  return Array.from(documents).flatMap((document) => flatten(document.toJS({ maxAliasCount: -1 })));
}
