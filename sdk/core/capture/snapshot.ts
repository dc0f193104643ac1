import type { Hash } from '../../../shared/format/cipher.ts';
import type { Capture } from '../../../shared/format/record.ts';
import { within } from '../../system/deadline.ts';
import type { Unchanged } from '../../vault/cache/snapshots.ts';
import { MOST_SNAPSHOT_BYTES, type Snapshot } from '../../vault/cache/snapshots.ts';
import type { Source } from './source.ts';
import { captureScope, type StepCapture, type Trace } from './step.ts';

/** Gap codes that would recur on the next capture. Any other may be transient. */
const LASTING_GAPS = ['rebuildable', 'excluded', 'too-large'];

/** Saves a scope as a precaution. If its driver vouches that nothing has changed, the last capture is used again. */
export async function snapshotScope(job: StepCapture & { budget: number }): Promise<Capture> {
  const { source, gaps, budget } = job;
  const repeated = await repeat(job, source.stamps.snapshots.get(source.name));
  if (repeated) return repeated;
  source.stamps.snapshots.delete(source.name);

  const trace = new Recording();
  const capture = await captureScope({ ...job, trace });
  const [{ unchanged, kept }, found] = [trace, gaps.list()];
  if (unchanged && kept && !capture.payload && found.every(({ code }) => LASTING_GAPS.includes(code))) {
    source.stamps.snapshots.set(source.name, { ...kept, unchanged, budget, capture, gaps: found });
  }
  return capture;
}

/** Whether a scope is known to be unchanged since this tree was captured. */
export async function isStill(items: Hash, source: Source): Promise<boolean> {
  const last = source.stamps.snapshots.get(source.name);
  return last?.capture.items === items && isUnchanged(last, source, true);
}

async function repeat({ source, draft, gaps, budget }: StepCapture, last?: Snapshot): Promise<Capture | undefined> {
  if (!last || last.budget !== budget || !(await isUnchanged(last, source)) || !draft.holds(last.content)) return;
  for (const node of last.nodes) draft.addNode(node);
  gaps.adopt(last.gaps);
  return last.capture;
}

/** Returns false on an error or a timeout, and leaves it to the full read to report that. */
async function isUnchanged({ unchanged }: Snapshot, { door: { signal } }: Source, comparing = false): Promise<boolean> {
  try {
    return await within(signal, unchanged(signal, comparing));
  } catch {
    return false;
  }
}

class Recording implements Trace {
  /** Undefined once the snapshot is too large to cache. */
  kept: Pick<Snapshot, 'nodes' | 'bytes' | 'content'> | undefined = { nodes: [], bytes: 0, content: [] };
  unchanged: Unchanged | undefined;

  node(node: Uint8Array): void {
    if (this.kept === undefined) return;
    this.kept.nodes.push(node);
    this.kept.bytes += node.length;
    if (this.kept.bytes > MOST_SNAPSHOT_BYTES) this.kept = undefined;
  }

  content(chunks: Hash[]): void {
    for (const hash of chunks) this.kept?.content.push(hash);
  }

  readonly vouch = (unchanged: Unchanged): void => {
    this.unchanged = unchanged;
  };
}
