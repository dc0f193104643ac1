import { type Arg, after, isLiteral, join, prefixOf, show } from '../../../shell/arg.ts';
import { optionsOf } from '../../../shell/rules/arguments.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { anyText } from './placement.ts';

/** Names a file that is opened for writing. `-` is standard output. */
export function changeOutput(run: Invocation, path: Arg | undefined): void {
  if (path !== undefined && path !== '-') run.change(path, { follow: true, destroys: true });
}

const TEE = { append: '-a --append', other: '-i -p --ignore-interrupts --output-error[=]' };

const tee: Rule = {
  programs: ['tee', 'gtee', 'sponge'],
  apply(run) {
    const options = optionsOf(run, TEE);
    const destroys = !options.has('append');
    const text = destroys && options.operands.length > 0 && run.stdinFile === undefined ? run.stdin() : undefined;
    const leaves = text === undefined ? undefined : { text };
    for (const path of options.operands) run.change(path, { follow: true, destroys, leaves });
  },
};

const dd: Rule = {
  programs: ['dd', 'gdd'],
  apply(run) {
    for (const arg of run.args) {
      if (prefixOf(arg).startsWith('of=')) run.change(after(arg, 'of='.length), { follow: true, destroys: true });
      else if (!prefixOf(arg).includes('=')) run.opaque(`no rule knows dd ${show(arg)}`);
    }
  },
};

const TRUNCATE = { other: '-c -o -r= -s= --no-create --io-blocks --reference= --size=' };

const truncate: Rule = {
  programs: ['truncate', 'gtruncate'],
  apply(run) {
    for (const path of optionsOf(run, TRUNCATE).operands) run.change(path, { follow: true, destroys: true });
  },
};

/** A filter that writes only to the file given with `-o`. */
function filter(programs: string[], other: string): Rule {
  const table = { output: '-o= --output=', other };
  return {
    programs,
    apply(run) {
      for (const path of optionsOf(run, table).values('output')) run.change(path, { follow: true, destroys: true });
    },
  };
}

const filters = [
  filter(
    ['sort', 'gsort'],
    `-b -c -C -d -f -g -h -i -m -M -n -r -R -s -u -V -z -k= -t= -S= -T= --key= --field-separator= --buffer-size=
     --temporary-directory= --parallel= --files0-from= --numeric-sort --general-numeric-sort --human-numeric-sort
     --version-sort --random-sort --reverse --unique --stable --merge --ignore-case --zero-terminated`,
  ),
  filter(['shuf'], '-e -r -z -i= -n= --echo --repeat --zero-terminated --input-range= --head-count= --random-source='),
  filter(['iconv'], '-c -s -f= -t= --silent --verbose --from-code= --to-code='),
  filter(['base64'], '-d -D -i -b= -w= --decode --ignore-garbage --wrap='),
];

/** A filter whose second operand is its output. */
function secondOperand(program: string, other: string): Rule {
  const table = { other };
  return {
    programs: [program],
    apply(run) {
      const { operands } = optionsOf(run, table);
      for (const path of isLiteral(operands[0]) ? operands.slice(1) : operands) changeOutput(run, path);
    },
  };
}

const uniq = secondOperand(
  'uniq',
  `-c -d -D -i -u -z -f= -s= -w= --count --repeated --all-repeated[=] --ignore-case --unique --zero-terminated
   --group[=] --skip-fields= --skip-chars= --check-chars=`,
);
const xxd = secondOperand('xxd', '-a -b -e -i -p -ps -plain -r -u -c= -g= -l= -s=');

const SPLIT = {
  ending: '--additional-suffix=',
  other: `-0 -1 -2 -3 -4 -5 -6 -7 -8 -9 -d -e -u -x -a= -b= -C= -l= -n= -p= -t= --suffix-length= --bytes= --line-bytes=
    --lines= --number= --separator= --numeric-suffixes[=] --hex-suffixes[=] --elide-empty-files --unbuffered --verbose`,
};

const split: Rule = {
  programs: ['split', 'gsplit'],
  apply(run) {
    const options = optionsOf(run, SPLIT);
    const [, prefix = 'x'] = options.operands;
    run.change(join(prefix, anyText('aa', '[a-z0-9]*'), options.value('ending') ?? ''), { follow: true });
  },
};

const CSPLIT = {
  prefix: '-f= --prefix=',
  format: '-b= --suffix-format=',
  other: '-k -q -s -z -n= --keep-files --quiet --silent --elide-empty-files --suppress-matched --digits=',
};

const csplit: Rule = {
  programs: ['csplit', 'gcsplit'],
  apply(run) {
    const options = optionsOf(run, CSPLIT);
    const number = anyText('00', options.has('format') ? '*' : '[0-9]*');
    run.change(join(options.value('prefix') ?? 'xx', number), { follow: true });
  },
};

export const outputRules = [tee, dd, truncate, uniq, xxd, split, csplit, ...filters];
