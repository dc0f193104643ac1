import { optionsOf } from '../../../shell/rules/arguments.ts';
import type { Rule } from '../../../shell/rules/rule.ts';
import { changeBackups, leaving, PLACEMENT, placements } from './placement.ts';

const LN = {
  ...PLACEMENT,
  symbolic: '-s --symbolic',
  relative: '-r --relative',
  force: '-f -F --force',
  replacesLinks: '-n -h --no-dereference',
  other: '-d -i -L -P -v -w --directory --interactive --logical --physical --verbose',
};

export const ln: Rule = {
  programs: ['ln', 'gln', 'link'],
  apply(run) {
    const options = optionsOf(run, LN);
    const alone = options.operands.length === 1 && !options.has('into');
    const operands = alone ? [...options.operands, '.'] : options.operands;
    const placed = placements(run, { ...options, operands }, { replacesLinks: options.has('replacesLinks') });
    // A lone glob or unknown may be several words, of which the last is the destination.
    const others = alone ? placements(run, options) : [];
    for (const placement of [...placed, ...others]) {
      const { source, target } = placement;
      const linkTo = options.has('symbolic') && !options.has('relative') ? source : run.resolve(source);
      const leaves = linkTo === undefined ? undefined : { linkTo };
      run.change(target, { destroys: options.has('force'), ...leaving(placement, leaves) });
      changeBackups(run, options, target);
    }
  },
};
