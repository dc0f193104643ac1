import { recordAfter } from '../../core/capture/after.ts';
import { Calls } from '../../core/capture/calls.ts';
import type { Context } from '../../core/context.ts';
import type { Sighting } from './sightings.ts';

/**
 * Ends the snapshot that a hook took for want of knowing the server, before a call that has a backup of its own. It then
 * shows no change, so the call is listed and undone once.
 */
export async function supersede(context: Context, { key }: Sighting): Promise<void> {
  const calls = new Calls(context.account.vault);
  const hooked = calls.find(key);
  if (!hooked || hooked.skipped || !hooked.steps.every(({ step }) => step.precaution) || !calls.take(key)) return;
  const deadline = Date.now() + context.settings.deadlineSeconds * 1000;
  // With no after record it stays in the list, and nothing is lost.
  await recordAfter(context, hooked, { deadline }).catch(() => {});
}
