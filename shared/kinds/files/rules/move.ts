import { baseName, isLiteral, patternOf } from '../../../shell/arg.ts';
import { optionsOf } from '../../../shell/rules/arguments.ts';
import type { Rule } from '../../../shell/rules/rule.ts';
import { endsInSlash, isDotName } from './location.ts';
import { changeBackups, leaving, PLACEMENT, placements } from './placement.ts';

const MV = {
  ...PLACEMENT,
  mayKeep: '-i -n -u --interactive --no-clobber --update[=] --exchange',
  replacesLinks: '-h',
  other: '-f -v -Z --force --verbose --context --strip-trailing-slashes --no-copy --debug',
};

export const mv: Rule = {
  programs: ['mv', 'gmv'],
  apply(run) {
    const options = optionsOf(run, MV);
    const moves = !options.has('mayKeep');
    const all = placements(run, options, { replacesLinks: options.has('replacesLinks') });
    const placed = all.filter(({ source }) => !isDotName(source));
    if (placed.length < all.length) run.change('');
    for (const placement of placed) {
      const { source, target, certain } = placement;
      // mv never replaces a folder that has content, so `recursive` only serves to take back a folder that it moved.
      // That is not worth saving every neighbour of a target whose name could be anything.
      const named = isLiteral(target) || patternOf(baseName(target)) !== '*';
      const recursive = named && (certain || (!endsInSlash(target) && run.kindOf(source) !== 'file'));
      run.change(target, {
        recursive,
        moved: recursive,
        ...leaving(placement, moves ? { movedFrom: source } : undefined),
      });
      changeBackups(run, options, target);
    }
    for (const source of new Set(placed.map(({ source }) => source))) {
      run.change(source, { recursive: true, moved: true, destroys: true, leaves: moves ? 'nothing' : undefined });
    }
  },
};
