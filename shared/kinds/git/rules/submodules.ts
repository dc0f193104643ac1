import { type Arg, prefixOf } from '../../../shell/arg.ts';
import type { Listing } from './listings.ts';
import type { Repository } from './repository.ts';

/** The submodules that a pathspec takes in, from the top of the work tree. */
export function submodulesOf(repository: Repository, pathspec: readonly Arg[] = []): Listing {
  const query = ['ls-files', '-z', '--stage', '--full-name', '--', ...(pathspec.length > 0 ? pathspec : [':/'])];
  const links = repository.layout?.top ? repository.pick('^160000 ', ...query) : undefined;
  return links?.map((line) => line.slice(line.indexOf('\t') + 1));
}

/** Whether a command also works in submodules, by its option or by the setting `submodule.recurse`. */
export function recurses(repository: Repository): boolean {
  const given = repository.run.args.map(prefixOf).findLast((arg) => /^--(?:no-)?recurse-submodules\b/.test(arg));
  return given === undefined ? repository.isOn('submodule.recurse') : !/^--no-|=(?:no|false)$/.test(given);
}
