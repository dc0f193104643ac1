import { quote } from '../../../shared/shell/quote.ts';
import type { seeded } from '../../support/random.ts';

/** The tree that generated commands run in. Every path that they can spell lies inside it. */
export const TREE = `mkdir -p d/e empty ~/notes/old; for f in a.txt b.txt 'c d.txt' .hidden d/x.log d/e/y.txt ~/notes/p.md ~/notes/old/q.txt
  do echo "$f" > "$f"; done; printf 'a.txt\\nd/x.log\\n' > list; ln -s ~/notes link; ln -s a.txt alias`;

const NAMES = [
  'a.txt',
  'b.txt',
  "'c d.txt'",
  'd',
  'd/e',
  'd/x.log',
  'empty',
  'new',
  'd/new',
  'link/p.md',
  'link/old',
  'alias',
  'x.log',
  'e',
];
const PATHS = [
  ...NAMES,
  '~/notes/p.md',
  '"$HOME"/notes/old',
  '"$v"',
  '$v',
  '"${v%.txt}.bak"',
  '"${u:-b.txt}"',
  './"$(basename "$v")"',
];
const MANY = [
  '*.txt',
  'd/*',
  '*/*.md',
  '{a,b}.txt',
  'd/{x.log,e/y.txt}',
  '$(ls -d *.txt | head -1)',
  '"${list[@]}"',
  '~/notes/*.md',
  '**/*.md',
];
const ZSH_PATHS = ['$v:r.bak', '"${v:h}/new"', './$v:t', '$list[1]', '"${list[-1]}"', '${v:t:r}.log', '${u:-c d.txt}'];
const ZSH_MANY = [
  '$list',
  '$list[1,2]',
  '**/*.txt',
  '***/*.md',
  '*/**/*.txt',
  '*.txt(.)',
  '*(N.)',
  'd/*(D)',
  '*.none',
  '$=two',
  '$~wild',
  '${list:r}.txt',
  '${(f)"$(ls -d *.txt)"}',
  'd/(x|y).log',
  '${(s:,:)csv}',
];
const FOLDERS = ['d', 'd/e', 'link', 'missing', 'new', '~/notes'];

/**
 * Random commands of the supported grammar. None can leave the tree: no path has `..` or starts with a variable that
 * may be empty, and no file's text is ever used as a path, except that of `list`, which nothing can name or match.
 */
export function commands({ pick, chance }: ReturnType<typeof seeded>, zsh = false) {
  const only = <Item>(...items: Item[]) => (zsh ? items : []);
  const path = () => pick(zsh && chance(0.3) ? ZSH_PATHS : PATHS);
  const paths = () => (chance(0.4) ? pick(zsh && chance(0.6) ? ZSH_MANY : MANY) : path());
  const finding = () =>
    `find ${pick(['.', 'd', 'link/'])} ${pick(['-name "*.txt"', '-name "*.log"', '-name e', '-name "*.md" -type f'])}`;
  const reading = () =>
    pick([
      () => `ls ${paths()}`,
      () => `grep -c x ${paths()}`,
      () => `[ -e ${path()} ]`,
      finding,
      () => pick(['true', 'false']),
    ])();
  const setting = () =>
    pick([
      () => `v=${pick(NAMES)}`,
      () => `u=${pick(NAMES)}`,
      () => `cd ${pick(FOLDERS)}`,
      () => `list=(${paths()} ${path()})`,
      () => `pushd ${pick(FOLDERS)}`,
      () => pick(['shopt -s nullglob', 'shopt -s dotglob', 'set -e', 'popd']),
      ...only(
        () => `${pick(['echo', 'print -r --', 'print -l a.txt'])} ${pick(NAMES)} | read v`,
        () => `list${pick(['[1]', '[2]', '+'])}=${pick(NAMES)}`,
        () => pick(['setopt null_glob', 'setopt globdots', 'unsetopt nomatch', 'setopt sh_word_split', 'set -f']),
        () => `command cd ${pick(FOLDERS)}`,
      ),
    ])();
  const writing = () =>
    pick([
      () => `rm ${pick(['', '-f', '-rf'])} ${paths()}`,
      () => `mv ${paths()} ${path()}`,
      () => `cp ${pick(['', '-r'])} ${paths()} ${path()}`,
      () => `${pick(['mkdir -p', 'touch', 'rmdir', 'chmod 750', 'sed -i s/t/T/'])} ${paths()}`,
      () => `ln -s ${pick(['~/notes', '~/notes/p.md', 'd', 'a.txt'])} ${pick(['new', 'd/new', 'e'])}`,
      () => `${reading()} ${pick(['>', '>>', '2>', '&>'])} ${path()}`,
      () => `cat > ${path()} <<< "rm $v"`,
      () =>
        `${finding()} ${pick(['-delete', '-exec rm -r {} +', String.raw`-exec mv {} {}.old \;`, '-print0 | xargs -0 -r rm -rf'])}`,
      () => 'xargs rm -f < ~/work/app/list',
      () => `echo x | tee ${path()}`,
      () => `grep -rl txt d | xargs -I% cp % ${path()}`,
      () => `t=$(mktemp -p ~) && cat ${path()} > "$t" && mv "$t" ${path()}`,
      ...only(
        () => `echo x ${pick(['>!', '>|', '>>!', '>>|', '&>!', '>&!'])} ${path()}`,
        () => `echo x > ${path()} > ${paths()}`,
        () => `echo ${pick(NAMES)} > new | xargs rm -f`,
        () => 'echo b.txt | xargs rm -f < ~/work/app/list',
        () => String.raw`rm -f $(echo 'b.txt\nd/x.log')`,
        () => `noglob touch ${paths()}`,
        () => `for v ${pick([`in ${paths()};`, `(${paths()})`])} rm -f $v`,
      ),
    ])();
  const simple = () => pick([reading, setting, writing, writing])();
  const any = (depth: number): string => {
    if (depth === 0) return simple();
    const inner = () => any(depth - 1);
    return pick([
      simple,
      () => `${inner()}; ${inner()}`,
      () => `${inner()}; ${inner()}`,
      () => `{ ${inner()}; } ${pick(['&&', '||'])} { ${inner()}; }`,
      () => `if ${inner()}; then ${inner()}; else ${inner()}; fi`,
      () => `( ${inner()} ); ${simple()}`,
      () => `for v in ${paths()} ${path()}; do ${inner()}; done`,
      () => `${finding()} | sort | while read -r v; do ${inner()}; done`,
      () => `case "$v" in *.txt) ${inner()};; *) ${inner()};; esac`,
      () => `f${depth}() { local v=$1; ${inner()}; }; f${depth} ${pick(NAMES)}; ${simple()}`,
      () => `${pick(['eval', 'env v="$v" bash -c', 'timeout 60 env v=b.txt bash -c'])} ${quote(inner())}`,
      () => `echo ${quote(inner())} > ~/${depth}.sh; ${pick(['.', 'v=$v bash'])} ~/${depth}.sh`,
      () => `: "$(${inner()})"`,
      () => `(trap ${quote(simple())} EXIT; ${inner()})`,
      () => `for ((i${depth} = 0; i${depth} < 2; i${depth}++)); do ${inner()}; done`,
      ...only(
        () => `{ ${inner()} }`,
        () => `env v="$v" zsh -c ${quote(inner())}`,
      ),
    ])();
  };
  const start = zsh
    ? `list=(b.txt 'c d.txt'); two='a.txt b.txt'; wild='d/*.log'; csv=b.txt,d/x.log; u=; `
    : 'list=(); u=; ';
  return () => `v=a.txt; ${start}${any(2)}`;
}
