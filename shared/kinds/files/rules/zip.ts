import { baseName, isLiteral, join, textOf } from '../../../shell/arg.ts';
import { optionsOf, wordsOf } from '../../../shell/rules/arguments.ts';
import type { Rule } from '../../../shell/rules/rule.ts';
import { changeExtracted, listArchive } from './extraction.ts';
import { changeOutput } from './output.ts';

const UNZIP = {
  folder: '-d=',
  flat: '-j',
  unlisted: '-B -L',
  other: '-a -b -C -D -f -K -n -o -q -u -x -X -P=',
};

const unzip: Rule = {
  programs: ['unzip'],
  apply(run) {
    const options = optionsOf(run, UNZIP);
    const [archive] = options.operands;
    if (archive === undefined) return;
    // unzip expands the wildcards of a quoted name itself.
    const listable = !options.has('unlisted') && isLiteral(archive) && !/[*?[]/.test(archive);
    const listing = listable ? listArchive(run, ['unzip', '-Z1'], archive) : undefined;
    const members = options.has('flat') ? listing?.map((name) => name.slice(name.lastIndexOf('/') + 1)) : listing;
    changeExtracted(run, options.value('folder') ?? '.', members);
  },
};

const ZIP = {
  moves: '-m --move',
  namesOnStdin: '-@',
  output: '-O= --out= --output-file=',
  other: `-0 -1 -2 -3 -4 -5 -6 -7 -8 -9 -d -D -e -f -FS -g -i -j -o -q -r -T -u -v -x -X -y -n= -P= -Z= --delete
    --encrypt --exclude[=] --include[=] --junk-paths --password= --quiet --recurse-paths --symlinks --update`,
};

const zip: Rule = {
  programs: ['zip'],
  apply(run) {
    const options = optionsOf(run, ZIP);
    const [archive, ...files] = options.operands;
    if (archive === undefined) return;
    for (const path of wordsOf(run, [options.value('output') ?? archive]).slice(0, 1)) {
      changeOutput(run, path);
      if (path !== '-' && !textOf(baseName(path))?.includes('.')) changeOutput(run, join(path, '.zip'));
    }
    if (!options.has('moves')) return;
    if (options.has('namesOnStdin')) run.gap('unresolved', 'zip removes the files that its input names', true);
    // zip follows links, so it removes the files of a linked folder.
    for (const path of files) run.change(path, { recursive: true, follow: true, destroys: true });
  },
};

export const zipRules = [unzip, zip];
