import { recordAfter } from '../../core/capture/after.ts';
import { Calls } from '../../core/capture/calls.ts';
import type { Context } from '../../core/context.ts';
import type { Sighting } from './sightings.ts';

/**
 * Closes the snapshot that a hook took because it did not know the server, before a call that has its own backup. The
 * snapshot then shows no change, so the call is listed and undone once.
 */
export async function supersede(context: Context, { key }: Sighting): Promise<void> {
  const calls = new Calls(context.account.vault);
  const hooked = calls.find(key);
  if (!hooked || hooked.skipped || !hooked.steps.every(({ step }) => step.precaution) || !calls.take(key)) return;
  const deadline = Date.now() + context.settings.deadlineSeconds * 1000;
  // On failure the snapshot has no after record and stays in the list. No data is lost.
  await recordAfter(context, hooked, { deadline }).catch(() => {});
}
