import type { Capture, Overlap } from '../../../shared/format/record.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import type { AnyDriver } from '../../kinds/registry.ts';
import type { OpenCall } from './calls.ts';
import { namespaceOf } from './source.ts';

/** The steps of other calls that ran beside one step, and may have changed its items. */
export class Rivals {
  readonly #steps: { backup: string; scope: unknown; claims: boolean }[];

  constructor(
    step: Step,
    { scope }: Capture,
    private readonly driver: AnyDriver,
    others: OpenCall[],
    /** Collects the backup id of each call to which a change is attributed. */
    private readonly involved: Set<string>,
  ) {
    const namespace = namespaceOf(step.kind, step.door);
    this.#steps = others.flatMap(({ backup, background, steps }) =>
      steps.flatMap(({ step: { kind, door, precaution }, capture }) => {
        // A step that names an item outranks a snapshot around it. A background call ranks one lower, since it may be
        // long over: its snapshot is no better evidence than an open editor.
        const rank = Number(!precaution) - Number(background === true) - Number(!step.precaution);
        if (capture === undefined || rank < 0 || namespaceOf(kind, door) !== namespace) return [];
        if (!driver.covers && JSON.stringify(capture.scope) !== JSON.stringify(scope)) return [];
        return { backup, scope: capture.scope, claims: rank > 0 };
      }),
    );
  }

  overlapAt(key: string): Overlap | undefined {
    const covering = this.#steps.filter(({ scope }) => this.driver.covers?.(scope, key) ?? true);
    for (const { backup } of covering) this.involved.add(backup);
    if (covering.length === 0) return undefined;
    return covering.some(({ claims }) => claims) ? 'theirs' : 'shared';
  }
}
