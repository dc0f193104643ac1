import type { Arg } from '../../../shell/arg.ts';
import { collapse, isTemporaryFolder } from '../../../shell/paths.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import { changeMembers, isGarbled } from './members.ts';

/** The names in an archive, by a program that prints one a line. `undefined` when they cannot be trusted. */
export function listArchive(run: Invocation, lister: readonly string[], archive: Arg): string[] | undefined {
  // The listing is made before the call, so it holds only for an archive that the call has left alone.
  if (run.changed(archive)) return undefined;
  const listing = run.output([...lister, archive]);
  // An unusual character is listed as an escape, in a different way by each program.
  return !listing || isGarbled(listing) || /[\\^?]/.test(listing) ? undefined : listing.split('\n');
}

/** Names the members of an archive below `root`, or all of `root` when they are not known. */
export function changeExtracted(run: Invocation, root: Arg, members: readonly string[] | undefined): void {
  const how = { follow: true, destroys: true };
  if (members?.every((member) => !member.split('/').includes('..'))) changeMembers(run, { path: root }, members, how);
  // Don't save the whole temporary folder: that reads other users' files, and blocks the call at the first of them.
  else if (isTemporaryFolder(collapse(run.resolve(root) ?? '/')))
    run.opaque(`what ${run.program} extracts into the temporary folder is known only when it runs`);
  else run.change(root, { ...how, recursive: true });
}
