import * as z from 'zod';

/** Why some state was not saved. The list only grows. */
export const GAP_CODES = {
  opaque: 'The rules do not understand all that the call does.',
  unresolved: 'The call destroys something whose name is known only when it runs.',
  unsupported: 'unregret cannot save this kind of state.',
  unreachable: 'The state could not be reached.',
  unreadable: 'A part of the state could not be read.',
  unstable: 'The state changed while it was being read.',
  deadline: 'The capture ran out of time.',
  'too-large': 'The state is over a size budget.',
  'disk-full': 'There was no room on the local disk.',
  rebuildable: 'A folder that a tool can make again was left out.',
  excluded: 'Policy forbids capturing this state.',
  'store-at-risk': 'The call would destroy the only copy of the backup.',
  'not-uploaded': 'The backup had to reach the service before the call, and did not.',
  'model-failed': 'The model gave no plan that could be used, so nothing more was saved.',
  refused: 'A step that a model or a rule wrote reaches further than the call, and was not run.',
  unapproved: 'Saving it would send a credential to a new host, or run a program, before the call is approved.',
  skipped: 'The backup mode does not ask for a backup of this call.',
  lost: 'Captured content was lost before it reached the service.',
  unwatched: 'The watch did not see all that the call did.',
  irreversible: 'The call does something that no backup can take back, such as sending mail.',
} as const;
export type GapCode = keyof typeof GAP_CODES;

/** A code as a person reads it. `plan` and `--json` give the code itself. */
export const gapName = (code: string): string => (code === 'opaque' ? 'not understood' : code);

/** Accepts unknown codes, so that an older reader still opens what a newer writer stored. */
export const GapCode = z.string().regex(/^[a-z][a-z-]{0,31}$/) as z.ZodType<GapCode>;

export const Gap = z
  .object({
    code: GapCode.meta({ examples: Object.keys(GAP_CODES) }),
    message: z.string().meta({ description: 'What was not saved, and why, for a person.' }),
    blocking: z.boolean().meta({ description: 'The call is known to destroy this state, so policy `onGap` applies.' }),
    stamped: z.boolean().optional().meta({ description: 'A change to this state will show after the call.' }),
  })
  .meta({ id: 'Gap' });
export type Gap = z.infer<typeof Gap>;

export const Coverage = z.enum(['full', 'partial', 'none']);
export type Coverage = z.infer<typeof Coverage>;
