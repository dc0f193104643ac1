import type { Hash } from '../../shared/format/cipher.ts';
import type { Capture } from '../../shared/format/record.ts';
import type { Snapshot } from '../vault/snapshots.ts';
import type { Source } from './source.ts';
import { captureScope, type StepCapture, type Trace } from './step.ts';

/** Gaps that would be the same the next time. Any other may have been bad luck. */
const LASTING_GAPS = ['rebuildable', 'excluded', 'too-large'];

/** Saves a scope as a precaution. If its driver vouches that nothing has changed, the last capture is used again. */
export async function snapshotScope(job: StepCapture & { budget: number }): Promise<Capture> {
  const { source, gaps, budget } = job;
  const repeated = await repeat(job, source.stamps.snapshots.get(source.name));
  if (repeated) return repeated;
  source.stamps.snapshots.delete(source.name);

  const trace: Trace = { nodes: [], content: [] };
  const capture = await captureScope({ ...job, trace });
  const [{ unchanged }, found] = [trace, gaps.list()];
  if (unchanged && !capture.payload && found.every(({ code }) => LASTING_GAPS.includes(code))) {
    source.stamps.snapshots.set(source.name, { ...trace, unchanged, budget, capture, gaps: found });
  }
  return capture;
}

/** Whether a scope is known to be as it was when this tree was made of it. */
export async function isStill(items: Hash, source: Source): Promise<boolean> {
  const last = source.stamps.snapshots.get(source.name);
  return last?.capture.items === items && last.unchanged(source.door.signal);
}

async function repeat({ source, draft, gaps, budget }: StepCapture, last?: Snapshot): Promise<Capture | undefined> {
  if (!last || last.budget !== budget || !(await last.unchanged(source.door.signal))) return undefined;
  if (!draft.holds(last.content)) return undefined;
  for (const node of last.nodes) draft.addNode(node);
  gaps.adopt(last.gaps);
  return last.capture;
}
