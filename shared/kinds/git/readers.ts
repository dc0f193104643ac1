import {
  allMatch,
  always,
  atMost,
  each,
  either,
  given,
  only,
  type Reader,
  type Readers,
  type Scan,
  subcommands,
  unless,
  valuesOf,
} from '../../shell/rules/reader.ts';

/** Any other setting might name a program for git to run. */
const HARMLESS_SETTING =
  /^((color|advice|column|i18n)\.[\w.-]+|core\.(quotepath|abbrev)|log\.date|diff\.(renames|noprefix))(=|$)|^core\.(pager=(cat)?|fsmonitor=(false)?)$/i;

const history = unless('--output --ext-diff', '-n= -S= -G=');

const REF_FILTERS = '--contains --no-contains --merged --no-merged --points-at';
const REF_LISTING = `-i -l --list --ignore-case --sort= --format= --color --no-color --column --no-column --omit-empty
  ${REF_FILTERS}`;

/** Without one of the options that list, an operand of `branch` or `tag` is a ref to create. */
function listsRefs(scan: Scan): boolean {
  return scan.operands.length === 0 || given(`-l --list -n ${REF_FILTERS}`)(scan);
}

const CONFIG_OPTIONS = `-z -f= --file= --blob= --global --system --local --worktree --null --name-only --show-origin
  --show-scope --includes --no-includes --type= --bool --int --path --default= --all --regexp`;
const CONFIG_QUERIES = '-l --list --get --get-all --get-regexp --get-urlmatch';

const config = only(`${CONFIG_OPTIONS} ${CONFIG_QUERIES}`, (scan) => {
  const [first = ''] = scan.operands;
  const oneKey = scan.operands.length === 1 && first.includes('.');
  return given(CONFIG_QUERIES)(scan) || oneKey || first === 'get' || first === 'list';
});

const dryRun = (grammar: string): Reader => only(`-n --dry-run ${grammar}`, given('-n --dry-run'));

const git = subcommands(
  {
    ...each(
      `status ls-files ls-tree rev-parse merge-base name-rev show-ref show-branch for-each-ref count-objects cherry
       check-ignore check-attr check-mailmap check-ref-format var version describe verify-pack patch-id`,
      always,
    ),
    ...each(
      'log show diff diff-tree diff-index diff-files range-diff whatchanged shortlog rev-list blame annotate',
      history,
    ),
    'cat-file': unless('--filters --textconv'),
    grep: unless('-O --open-files-in-pager', '-e= -f= -A= -B= -C= -m='),
    'ls-remote': unless('-u --upload-pack --exec'),
    fsck: unless('--lost-found'),
    'hash-object': unless('-w'),
    'symbolic-ref': only('-q --quiet --short', atMost(1)),
    branch: only(`${REF_LISTING} -a -r -v -q --all --remotes --verbose --show-current --abbrev --no-abbrev`, listsRefs),
    tag: only(`${REF_LISTING} -n[=]`, listsRefs),
    config,
    remote: subcommands({ '': always, ...each('show get-url', always) }, '-v --verbose'),
    reflog: either(
      subcommands(each('show list exists HEAD', history)),
      (args) => (args.length === 0 || args[0]?.startsWith('-') === true) && history(args),
    ),
    stash: subcommands(each('list show', history)),
    worktree: subcommands({ list: always }),
    submodule: subcommands({ '': always, ...each('status summary', always) }, '-q --quiet --cached'),
    notes: subcommands({ '': always, ...each('list show', always) }),
    bisect: subcommands({ log: always }),
    'sparse-checkout': subcommands({ list: always }),
    clean: dryRun('-d -f -q -x -X -e= --force --quiet --exclude='),
    rm: dryRun('-r -f -q --cached --force --quiet'),
    apply: only(
      '-v -R -3 -p= --check --stat --numstat --summary --verbose --reverse',
      given('--check --stat --numstat'),
    ),
  },
  `-P -C= -c= --no-pager --git-dir= --work-tree= --no-optional-locks --literal-pathspecs --no-replace-objects --bare`,
  (scan) => allMatch(valuesOf(scan, '-c'), HARMLESS_SETTING),
);

const staysHere: Reader = (args) => !args.includes('ls-remote') && !(args.includes('remote') && args.includes('show'));

export const readers: Readers = { local: { git: (args) => staysHere(args) && git(args) }, other: { git } };
