import type { Hash } from '../../../shared/format/cipher.ts';
import type { SavedStep } from '../../../shared/format/record.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { Depth, type FilesScope, files } from '../../kinds/files/index.ts';
import { withDeadline } from '../../system/deadline.ts';
import { parent } from '../../system/disk/paths.ts';
import { openDoor } from '../../system/doors/open.ts';
import { gapOf } from '../../system/gap-error.ts';
import { hashOf } from '../../system/primitives.ts';
import { MEGABYTE } from '../../system/settings/settings.ts';
import type { SegmentWriter } from '../../vault/spool/segment-writer.ts';
import { Collecting } from '../capture/collecting.ts';
import { Draft } from '../capture/draft.ts';
import { Gaps } from '../capture/gaps.ts';
import { Source, stampOf } from '../capture/source.ts';
import type { Context } from '../context.ts';
import type { Addition, Head, Journal } from './journal.ts';
import { MadeItems } from './made-items.ts';

type Root = FilesScope['roots'][number];

/** The state could not be saved, and policy does not let the call destroy it. Nothing of the attempt is kept. */
export class Refused extends Error {
  constructor(readonly gaps: Gap[]) {
    super(gaps.map(({ message }) => message).join('\n'));
  }
}

/** A server or a client that is not there for the capture is not there for the program, which then destroys nothing. */
const NOT_THERE =
  /ECONNREFUSED|ENOTFOUND|ENOENT|connection refused|could(?: not|n't) (?:connect|resolve)|can(?:not|'t) connect|no such (?:file|host)|not (?:installed|found)/i;

/** Whether a gap is reason to fail an operation. Ordinary test runs race on files, and try servers that are down. */
function stops({ code, message, blocking }: Gap): boolean {
  return (
    blocking &&
    code !== 'unstable' &&
    code !== 'unresolved' &&
    !(['unreachable', 'unreadable'].includes(code) && NOT_THERE.test(message))
  );
}

export interface SavingOptions {
  /** Whether a blocking gap refuses the effect. */
  refuses: boolean;
  mask(gaps: Gap[]): Gap[];
}

/** Saves state into a journal, one effect at a time. Each method resolves once that state is durable. */
export class Saving {
  /** How deeply each root is saved: the entry itself, and all below it. */
  readonly #roots = new Map<string, { entry: number; below: number; isNew?: boolean }>();
  /** Paths that a precaution passed over, for their size or for want of time. */
  readonly #passedOver = new Set<string>();
  #writing: { segment: SegmentWriter; draft: Draft } | undefined;
  #nodes: string[] = [];
  /** The journal has something that the backup has not. */
  ahead = false;
  /** That includes state which is nowhere else. */
  unique = false;
  /** How often a program has waited for the disk. */
  syncs = 0;
  readonly made: MadeItems;

  constructor(
    private readonly context: Context,
    readonly journal: Journal,
    private readonly scope: Head['scope'],
    private readonly options: SavingOptions,
  ) {
    this.made = new MadeItems(context);
  }

  /** Whether the state at a root is saved, or known to have been absent. */
  has({ path, recursive, metadata }: Root): boolean {
    const needed = metadata ? Depth.metadata : Depth.content;
    if (this.#passedOver.has(path) || (recursive && this.#passedOver.size > 0)) return false;
    const own = this.#roots.get(path);
    if (own && (recursive ? own.below : own.entry) >= needed) return true;
    return this.#above(path) >= needed;
  }

  /** Whether the call made this path, or a folder above it. */
  isNew(path: string): boolean {
    return this.#roots.get(path)?.isNew ?? (path !== '/' && this.isNew(parent(path)));
  }

  /** Notes that nothing was at or below a path. `moved`: a folder is about to be moved there. */
  absent(path: string, moved?: boolean): void {
    if (this.#above(path) === Depth.content || this.#roots.get(path)?.below === Depth.content) return;
    this.journal.add({ roots: [{ path, recursive: true, moved }] });
    this.#roots.set(path, {
      entry: Depth.content,
      below: Depth.content,
      isNew: this.#roots.has(path) ? undefined : true,
    });
    this.ahead = true;
  }

  /** A `precaution` passes over large files, and never refuses. Resolves to whether nothing is missing. */
  async files(wanted: Root[], precaution: boolean): Promise<boolean> {
    const roots = wanted.filter((root) => !this.has(root) && !(precaution && this.#passedOver.has(root.path)));
    if (roots.length === 0) return true;
    const { env, cwd, account, settings } = this.context;
    const gaps = new Gaps(precaution);
    const passedOver = new Map<string, boolean>();
    let isCutShort = false;
    await this.#attempt(async (draft) => {
      await withDeadline(this.#deadline(precaution), async (signal) => {
        const door = openDoor({ env, cwd, signal });
        const source = new Source(files as never, { ...this.scope, roots }, door, account.vault.stamps);
        const most = precaution ? settings.snapshot.fileMegabytes * MEGABYTE : Number.POSITIVE_INFINITY;
        for await (const item of source.items()) {
          const { key } = item;
          const size = 'gap' in item ? undefined : item.content?.size;
          if (
            this.has({ path: key.replace(/(?<=.)\/$/, ''), metadata: size === undefined, recursive: key.endsWith('/') })
          )
            continue;
          const message = `${key} (${size} bytes) is larger than the setting snapshot.fileMegabytes`;
          const { entry, gap } =
            !('gap' in item) && (size ?? 0) > most
              ? await source.entry({ key, stamp: stampOf(item), gap: { code: 'too-large', message, blocking: true } })
              : await source.entry(item, draft);
          if (gap) gaps.add(gap, entry);
          if (gap || this.#passedOver.has(key)) passedOver.set(key, precaution && gap?.blocking === true);
          if (gap && stops(gap) && !precaution && this.options.refuses) return;
          this.journal.add({ entry });
        }
      }).catch((error) => {
        // What was not reached must not be taken for absent.
        const gap = gapOf(error, roots[0]?.path ?? '', 'unreadable');
        gaps.add(gap);
        isCutShort = true;
        for (const { path } of roots) {
          this.journal.add({ entry: { key: path, unread: 'key', gap: gap.code } });
          this.journal.add({ entry: { key: `${path}/`, unread: 'prefix', gap: gap.code } });
        }
      });
      return { roots, gaps: gaps.list() };
    });
    // What a precaution did not reach is tried again once the call is about to destroy it.
    for (const root of roots) {
      if (isCutShort && precaution) passedOver.set(root.path, true);
      else this.#remember(root);
    }
    for (const [key, retry] of passedOver) this.#passedOver[retry ? 'add' : 'delete'](key);
    return gaps.list().every(({ code }) => code === 'rebuildable');
  }

  /** Saves the steps of other kinds, each whole. Resolves to those that have no gap. */
  async steps(steps: Step[], gaps: Gap[], more: Pick<Addition, 'deferred'> = {}): Promise<Step[]> {
    let whole: Step[] = [];
    await this.#attempt(async (draft) => {
      const collecting = new Collecting(this.context, draft, gaps);
      const wanted = steps.map((step) => ({ step }));
      await collecting.capture(wanted, this.#deadline(false));
      whole = steps.filter((step) => !collecting.shortfalls.has(step));
      const nodes = this.#nodes.splice(0);
      const byHash = new Map(nodes.map((node) => [hashOf(node), node]));
      const read = async (hash: Hash): Promise<Uint8Array> => Buffer.from(byHash.get(hash) ?? '');
      for (const saved of collecting.steps) {
        const made = await withDeadline(this.#deadline(true), (signal) => this.made.during(saved, read, signal)).catch(
          () => [],
        );
        if (made.length > 0) saved.made = made;
      }
      return { ...more, steps: collecting.steps, gaps: collecting.gaps, nodes };
    });
    return whole;
  }

  /** Takes the step that the baseline makes. */
  baseline(save: (draft: Draft) => Promise<SavedStep>): Promise<void> {
    return this.#attempt(async (draft) => ({ baseline: await save(draft), nodes: this.#nodes.splice(0) }));
  }

  /** Gives the content so far up to an amendment, which makes a segment of it. */
  handOver(): void {
    this.#writing?.segment.abandon();
    this.#writing = undefined;
    this.ahead = this.unique = false;
  }

  async #attempt(save: (draft: Draft) => Promise<Addition>): Promise<void> {
    const { segment, draft } = this.#writing ?? this.#begin();
    const [size, length] = [draft.size, this.journal.length];
    try {
      const addition = await save(draft);
      const gaps = this.options.mask(addition.gaps ?? []).map((gap) => ({ ...gap, blocking: stops(gap) }));
      const blocking = gaps.filter((gap) => gap.blocking);
      if (blocking.length > 0 && this.options.refuses) throw new Refused(blocking);
      const chunks = segment.checkpoint();
      this.journal.add({ ...addition, gaps, chunks });
      // Content that was stored already is found again by the snapshot that stored it.
      if (chunks.length > 0) {
        await Promise.all([segment.sync(), this.journal.sync()]);
        this.unique = true;
        this.syncs++;
      }
      this.ahead = true;
    } catch (error) {
      this.#nodes = [];
      draft.shrinkTo(size);
      this.journal.shrinkTo(length);
      throw error;
    }
  }

  #begin(): { segment: SegmentWriter; draft: Draft } {
    const { account, settings } = this.context;
    const segment = this.journal.segment();
    const onNode = (node: Uint8Array): number => this.#nodes.push(Buffer.from(node).toString());
    const spoolBytes = settings.spoolMegabytes * MEGABYTE;
    this.#writing = { segment, draft: new Draft(account.vault, { spoolBytes, segment, onNode }) };
    return this.#writing;
  }

  #deadline(precaution: boolean): number {
    const { deadlineSeconds, snapshot } = this.context.settings;
    return Date.now() + (precaution ? snapshot.seconds : deadlineSeconds) * 1000;
  }

  #remember({ path, recursive, metadata }: Root): void {
    const depth = metadata ? Depth.metadata : Depth.content;
    const { entry = Depth.none, below = Depth.none } = this.#roots.get(path) ?? {};
    this.#roots.set(path, { entry: Math.max(entry, depth), below: Math.max(below, recursive ? depth : Depth.none) });
  }

  /** How deeply the folders above a path save it. */
  #above(path: string): number {
    let depth: number = Depth.none;
    for (let folder = path; folder !== '/' && depth < Depth.content; ) {
      folder = parent(folder);
      depth = Math.max(depth, this.#roots.get(folder)?.below ?? Depth.none);
    }
    return depth;
  }
}
