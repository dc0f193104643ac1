import { type Arg, isLiteral, join } from '../../../shell/arg.ts';
import { optionsOf, wordsOf } from '../../../shell/rules/arguments.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { changeOutput } from './output.ts';
import { anyText } from './placement.ts';

interface Format {
  packers: string[];
  unpackers: string[];
  /** File extensions. Compressing adds the first. One that starts with `.t` is short for `.tar` plus the first. */
  endings: [string, ...string[]];
  other: string;
  /** The source stays unless `--rm` is given. */
  keeps?: boolean;
}

const FORMATS: Format[] = [
  {
    packers: ['gzip', 'pigz'],
    unpackers: ['gunzip', 'unpigz'],
    endings: ['.gz', '.tgz', '.taz', '.z', '-gz'],
    other: '-n -p= --no-name --rsyncable',
  },
  { packers: ['bzip2'], unpackers: ['bunzip2'], endings: ['.bz2', '.bz', '.tbz2', '.tbz'], other: '-s --small' },
  {
    packers: ['xz'],
    unpackers: ['unxz'],
    endings: ['.xz', '.lzma', '.txz', '.tlz'],
    other: '-e -T= --extreme --threads=',
  },
  {
    packers: ['zstd'],
    unpackers: ['unzstd'],
    endings: ['.zst', '.tzst', '.gz', '.xz'],
    other: '-T[=] --threads= --ultra --long[=]',
    keeps: true,
  },
];

const COMMON = {
  unpack: '-d --decompress --uncompress',
  prints: '-c -l -t --stdout --to-stdout --list --test',
  keep: '-k --keep',
  remove: '--rm',
  recursive: '-r --recursive',
  suffix: '-S= --suffix=',
  output: '-o=',
};
const LEVELS = '-0 -1 -2 -3 -4 -5 -6 -7 -8 -9 -f -q -v -z --fast --best --force --quiet --verbose --compress';

function compressor(format: Format): Rule {
  const table = { ...COMMON, other: `${LEVELS} ${format.other}` };
  return {
    programs: [...format.packers, ...format.unpackers],
    apply(run) {
      const options = optionsOf(run, table);
      if (options.has('prints') && !options.has('remove') && !options.has('output')) return;
      const unpacks = options.has('unpack') || format.unpackers.includes(run.program);
      const removes = format.keeps ? options.has('remove') : !options.has('keep');
      const recursive = options.has('recursive');
      const suffix = options.value('suffix');
      changeOutput(run, options.value('output'));
      for (const file of wordsOf(run, options.operands).filter((word) => word !== '-')) {
        if (removes || recursive) run.change(file, { recursive, follow: recursive, destroys: true });
        if (options.has('output')) continue;
        if (unpacks) changeUnpacked(run, file, isLiteral(suffix) ? [suffix, ...format.endings] : format.endings);
        else run.change(join(file, suffix ?? format.endings[0]), { follow: true });
      }
    },
  };
}

function changeUnpacked(run: Invocation, file: Arg, endings: readonly [string, ...string[]]): void {
  if (!isLiteral(file)) {
    const stem = file.pattern?.replace(/\.[\w]+$/, '');
    // A pattern without its ending covers the results, unless `.tgz` becomes `.tar`.
    run.change(stem === undefined ? file : { ...file, pattern: `${stem}*` });
    return;
  }
  const ending = endings.find((candidate) => file.toLowerCase().endsWith(candidate.toLowerCase()));
  // For a name with no known ending, gunzip looks for `name.gz`, and bunzip2 writes `name.out`.
  const paths = ending
    ? [file.slice(0, -ending.length) + (ending.startsWith('.t') ? '.tar' : '')]
    : [file, join(file, '.', anyText('gz'))];
  for (const path of paths) run.change(path, { follow: true });
}

export const compressRules = FORMATS.map(compressor);
