import { type Arg, baseName, isLiteral } from '../../../shell/arg.ts';
import { optionsOf, surelyLinux } from '../../../shell/rules/arguments.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { endsInSlash, inside } from './location.ts';
import { changeCopy } from './members.ts';
import { changeBackups, leaving, PLACEMENT, type Placement, placements } from './placement.ts';

/** Merging a folder costs one listing. Past this many sources, their targets are saved whole instead. */
export const MOST_LISTINGS = 32;

const CP = {
  ...PLACEMENT,
  recursive: '-r -R -a --recursive --archive',
  dereference: '-L --dereference',
  parents: '--parents',
  mayKeep: '-i -n -u --interactive --no-clobber --update[=] --attributes-only',
  links: '-l -s --link --symbolic-link',
  other: `-c -d -f -H -N -p -P -v -x -X -Z --force --no-dereference --preserve[=] --no-preserve= --reflink[=] --sparse=
    --remove-destination --strip-trailing-slashes --verbose --one-file-system --context[=] --copy-contents --debug
    --keep-directory-symlink`,
};

const cp: Rule = {
  programs: ['cp', 'gcp'],
  apply(run) {
    const options = optionsOf(run, CP);
    const recursive = options.has('recursive');
    const backsUp = options.has('backup') || options.has('suffix');
    const placed = placements(run, options, { nameOf: options.has('parents') ? (source) => source : nameInFolder });
    const isPlain = !options.has('mayKeep') && !options.has('links');
    for (const placement of recursive ? placed.flatMap((one) => withBsdReading(run, one)) : placed) {
      const { source, target } = placement;
      const writes = { follow: true, destroys: true, throughLinks: true };
      const how = { ...writes, ...leaving(placement, isPlain ? { copyOf: source } : undefined) };
      if (recursive && !backsUp && placed.length <= MOST_LISTINGS) {
        const dereference = options.has('dereference');
        changeCopy(run, { source: { path: source }, target: { path: target }, dereference }, how);
      } else {
        run.change(target, recursive ? { ...writes, recursive } : how);
      }
      changeBackups(run, options, target);
    }
  },
};

/** cp puts the content of `..` straight into the destination, as it does that of `.`. */
function nameInFolder(source: Arg): Arg {
  const name = baseName(source);
  return name === '..' ? '.' : name;
}

/** BSD reads `cp -r src/ dest` as `cp -r src/. dest`. */
function withBsdReading(run: Invocation, placement: Placement): Placement[] {
  const { source, target } = placement;
  const name = baseName(source);
  const entered = isLiteral(target) && isLiteral(name) && target.endsWith(`/${name}`);
  if (!endsInSlash(source) || !entered || surelyLinux(run)) return [placement];
  const folder = inside(target.slice(0, -name.length), '.');
  return [target, folder].map((path) => ({ source, target: path, certain: false }));
}

const INSTALL = {
  ...PLACEMENT,
  folders: '-d --directory',
  other: `-c -C -D -p -s -v -Z -g= -m= -o= --compare --preserve-timestamps --strip --verbose --preserve-context
    --context[=] --group= --mode= --owner=`,
};

const install: Rule = {
  programs: ['install', 'ginstall'],
  apply(run) {
    const options = optionsOf(run, INSTALL);
    if (options.has('folders')) {
      for (const path of options.operands) run.change(path, { follow: true, leaves: 'folder' });
      return;
    }
    for (const placement of placements(run, options)) {
      run.change(placement.target, { destroys: true, ...leaving(placement, { copyOf: placement.source }) });
      changeBackups(run, options, placement.target);
    }
  },
};

export const copyRules = [cp, install];
