import type { Hash } from '../../../shared/format/cipher.ts';
import { Damaged } from '../../../shared/format/primitives.ts';
import type { AfterHeader, Header } from '../../../shared/format/record.ts';
import { inBatches } from '../../../shared/lists.ts';
import { ServiceError } from '../../client/index.ts';
import { paced } from '../../system/deadline.ts';
import { ignoreDamage, neededBy, openSealed } from '../chunks.ts';
import type { LocalVault } from '../local-vault.ts';
import type { Segment } from '../spool/segment.ts';
import type { Pending } from '../spool/spool.ts';
import { Leases } from './leases.ts';
import { Packer } from './packer.ts';
import { PackReader } from './packs.ts';

/** If a record uses only a little of each of very many packs, those chunks are uploaded again together. */
const SPARSE_BYTES = 128 << 10;
const MOST_SPARSE_PACKS = 100;
const LOOK_UPS_AT_ONCE = 500;
/** How long held-back chunks, such as a background snapshot's, wait for a record that needs them. */
const UNCLAIMED_MILLISECONDS = 3_600_000;

/**
 * Moves the spool to the service: packs first, then records, and only then is anything removed. Every step can be
 * repeated, so after a crash the next pass simply starts again. The caller holds the upload lock.
 */
export async function upload(vault: LocalVault): Promise<void> {
  const { spool, client, options } = vault;
  if (spool.pending().length + spool.segments().length === 0) return;
  await vault.keys.register();
  // Fetch the policy before uploading: it may never have been seen, or may have changed while the backups waited.
  const isRestricted = options.screening.restricts(await client.policy.get());
  const packs = new PackReader(vault, vault.id, vault.keys.cipher);
  if (!vault.writeOnly) await packs.learnAll();

  const { cleared, tookOut } = isRestricted ? await screenAll(vault, packs) : {};
  // List records before segments, so that every listed record has its segments listed too.
  const records = spool.ready().filter((record) => cleared?.has(nameOf(record)) ?? true);
  vault.refresh();
  const segments = spool.segments();
  const pass = new Pass(vault, packs, segments, isRestricted ? new Set() : undefined);
  for (const record of isRestricted ? records : []) await pass.allow(record);
  await pass.send();
  const failures = new Map<string, unknown>();
  for (const record of records) {
    try {
      if (!failures.has(record.id)) await pass.commit(record);
    } catch (error) {
      // A record that the service refuses must not hold up the others.
      if (error instanceof ServiceError && (error.status === 0 || error.status >= 429)) throw error;
      failures.set(record.id, error);
    }
  }
  if (failures.size > 0) throw failures.values().next().value;
  const isDrained = spool.pending().length === 0;
  // Keep the segments: a newer record may have its structure in them, and a write-only vault has no other copy.
  if (vault.writeOnly && !isDrained) return;
  const isIdle = isRestricted && isDrained && !spool.capturing;
  const awaited = isIdle ? await neededByPresumed(vault) : [];
  const isUnclaimed = (segment: Segment): boolean =>
    (tookOut || Date.now() - segment.modified > UNCLAIMED_MILLISECONDS) &&
    !awaited.some((hash) => segment.readIfWhole(hash));
  spool.removeSegments(segments.filter((segment) => pass.sentAll(segment) || (isIdle && isUnclaimed(segment))));
}

/** The chunks of the after records that are not in the spool yet, because their calls may still report back. */
async function neededByPresumed(vault: LocalVault): Promise<Hash[]> {
  const hashes: Hash[] = [];
  for (const { id, sealed } of vault.options.screening.heldBack(vault)) {
    const header = await openSealed(vault.keys.cipher, 'after', id, sealed).catch(ignoreDamage);
    for await (const needed of header ? neededBy(header, (hash) => readChunk(vault, undefined, hash)) : [])
      hashes.push(...needed.map(({ hash }) => hash));
  }
  return hashes;
}

const nameOf = ({ id, part }: Pending): string => `${id}.${part}`;

/** Returns the records that were screened, and whether anything was taken out of one. */
async function screenAll(vault: LocalVault, packs: PackReader): Promise<{ cleared?: Set<string>; tookOut?: boolean }> {
  const waiting = vault.spool.ready();
  vault.refresh();
  let tookOut = false;
  // Screen an after record first, while its backup still has the scopes that explain its keys.
  for (const record of waiting.toReversed()) {
    if (await vault.options.screening.screen(vault, record, waiting, (hash) => readChunk(vault, packs, hash)))
      tookOut = true;
  }
  return { cleared: new Set(waiting.map(nameOf)), tookOut };
}

async function readChunk(vault: LocalVault, packs: PackReader | undefined, hash: Hash): Promise<Uint8Array> {
  const chunk = vault.spool.read(hash) ?? (vault.writeOnly ? undefined : await packs?.read(hash));
  if (chunk === undefined) throw new Damaged('some of its content is neither on this machine nor on the service');
  return chunk;
}

/** What a record takes from each pack. Hashes are kept only while the pack counts as sparse. */
type Uses = Map<string, { bytes: number; hashes: Set<Hash> }>;

class Pass {
  readonly #leases: Leases;
  readonly #heldBack = new Set<Segment>();

  constructor(
    private readonly vault: LocalVault,
    private readonly packs: PackReader,
    private readonly segments: Segment[],
    /** Under `neverCapture`, only the chunks of screened records may leave. */
    private readonly allowed: Set<Hash> | undefined,
  ) {
    this.#leases = new Leases(vault);
  }

  /** Allows a record's chunks to be uploaded. Without `packs`, skips what is below nodes already uploaded. */
  async allow({ part, id, fields }: Pending, packs?: PackReader): Promise<void> {
    const header = await openSealed(this.vault.keys.cipher, part, id, fields.sealed).catch(ignoreDamage);
    if (header === undefined) return;
    for await (const needed of paced(neededBy(header, (hash) => readChunk(this.vault, packs, hash)))) {
      for (const { hash } of needed) this.allowed?.add(hash);
    }
  }

  sentAll(segment: Segment): boolean {
    return !this.#heldBack.has(segment);
  }

  /**
   * Uploads every allowed chunk of each segment, since a running capture may rely on any of them. A chunk in several
   * segments is sent from the first. If that copy was damaged, `everyCopy` sends the others.
   */
  send({ everyCopy = false } = {}): Promise<void> {
    return Packer.pack(this.vault, this.#leases, async (packer) => {
      for (const segment of this.segments) {
        for await (const spans of paced(inBatches([...segment.spans()], LOOK_UPS_AT_ONCE))) {
          const stored = await this.#leases.locate(spans.map(({ hash }) => hash));
          const unsent = spans.filter(({ hash }, at) => !stored[at] && (everyCopy || !packer.has(hash)));
          for (const span of unsent) {
            if (this.allowed?.has(span.hash) === false) this.#heldBack.add(segment);
            else await packer.addSpooled(segment.file, span);
          }
        }
      }
    });
  }

  async commit(pending: Pending): Promise<void> {
    const { part, id, fields } = pending;
    const header = await openSealed(this.vault.keys.cipher, part, id, fields.sealed).catch(ignoreDamage);
    if (header === undefined) return this.vault.spool.setRecordAside(pending);
    let { uses, whole } = await this.#surveyThoroughly(pending, header);
    if (await this.#gatherSparse(uses)) ({ uses, whole } = await this.#survey(header));
    try {
      await this.#post(pending, [...uses.keys()], whole);
    } catch (error) {
      if (!(error instanceof ServiceError && error.code.startsWith('lease-'))) throw error;
      // This machine's clock is far off, or the service has changed its secret.
      await this.#leases.hold([...uses.keys()]);
      ({ uses, whole } = await this.#surveyThoroughly(pending, header));
      await this.#post(pending, [...uses.keys()], whole);
    }
    this.vault.spool.removeRecord(pending);
  }

  async #post({ id, part, fields }: Pending, packs: string[], whole: boolean): Promise<void> {
    const { backups } = this.vault.client;
    const leases = this.#leases.of(packs);
    try {
      if (part === 'backup' && whole) await backups.commit({ ...fields, leases });
      else if (part === 'backup') {
        const coverage = fields.coverage === 'none' ? 'none' : 'partial';
        await backups.commit({ ...fields, coverage, gaps: [...fields.gaps, 'lost'], leases });
      }
      // Commit only a complete after record. Undo is safe without one, but not with a partial one.
      else if (whole) await backups.commitAfter(id, { ...fields, leases });
    } catch (error) {
      // An earlier pass committed it, or the backup that it follows is gone or in a vault that takes no more writes.
      const settled = part === 'after' ? ['conflict', 'not-found', 'vault-purged'] : ['conflict', 'backup-gone'];
      if (!(error instanceof ServiceError && settled.includes(error.code))) throw error;
    }
  }

  /**
   * Retries the survey before giving up on chunks. A damaged or deleted cache makes them look lost, and a commit would
   * lose them.
   */
  async #surveyThoroughly(pending: Pending, header: Header | AfterHeader): Promise<{ uses: Uses; whole: boolean }> {
    const first = await this.#survey(header);
    if (first.whole) return first;
    if (!this.vault.writeOnly) await this.packs.learnAll({ again: true });
    if (this.allowed) await this.allow(pending, this.packs);
    await this.send({ everyCopy: true });
    return this.#survey(header);
  }

  async #survey(header: Header | AfterHeader): Promise<{ uses: Uses; whole: boolean }> {
    const uses: Uses = new Map();
    let whole = true;
    for await (const needed of paced(neededBy(header, (hash) => this.#read(hash)))) {
      const locations = await this.#leases.locate(needed.map(({ hash }) => hash));
      for (const [at, { hash, lost, optional }] of needed.entries()) {
        const location = lost ? undefined : locations[at];
        whole &&= location !== undefined || optional === true;
        if (location === undefined) continue;
        const use = uses.get(location.pack) ?? { bytes: 0, hashes: new Set() };
        uses.set(location.pack, use);
        use.bytes += location.length;
        if (use.bytes < SPARSE_BYTES) use.hashes.add(hash);
      }
    }
    return { uses, whole };
  }

  async #gatherSparse(uses: Uses): Promise<boolean> {
    const sparse = [...uses.values()].filter(({ bytes }) => bytes < SPARSE_BYTES);
    if (sparse.length <= MOST_SPARSE_PACKS || this.vault.writeOnly) return false;
    await Packer.pack(this.vault, this.#leases, async (packer) => {
      for (const hash of sparse.flatMap(({ hashes }) => [...hashes])) {
        const chunk = await this.#read(hash).catch(ignoreDamage);
        if (chunk) await packer.add(hash, chunk);
      }
    });
    this.vault.places.forget();
    return true;
  }

  #read(hash: Hash): Promise<Uint8Array> {
    return readChunk(this.vault, this.packs, hash);
  }
}
