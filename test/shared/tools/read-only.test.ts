import { describe, expect, test } from 'vitest';
import { filesWrittenBySed } from '../../../shared/kinds/files/readers/sed.ts';
import { isLocalProducer, isReadOnly } from '../../../shared/tools/read-only/index.ts';

/** Splits at spaces outside single quotes. A lone `?` is a word whose value is unknown. */
const words = (line: string) =>
  Array.from(line.matchAll(/'([^']*)'|\S+/g), ([word, quoted]) => quoted ?? (word === '?' ? undefined : word));

/** For each program: command lines that only read, then their nearest neighbours that may write. */
const CASES: Record<string, [reads: string[], writes: string[]]> = {
  cat: [['?', '-n a b'], []],
  frobnicate: [[], ['', '--help', '--version']],
  constructor: [[], ['']],
  printf: [['%s ?'], ['-v name x', '? x']],
  find: [
    ['. -name -delete', '-L . ( -name ? -o -type d ) -print0', '. -newermt today -printf %p'],
    [
      '. -delete',
      '. -exec rm {} ;',
      '. -fprint out',
      '. -fprintf out %p',
      '. -fls out',
      '? -type f',
      '. -rm',
      '. -type d exec rm {} ;',
    ],
  ],
  sort: [
    ['-rn -k2 a', '-to a', '-k ? a', '-- ?'],
    ['-o a a', '-uo a a', 'a --out=b', '?', '-T -- -o a', '--compress-prog=x'],
  ],
  uniq: [
    ['-c a', '-f 1 a', '-'],
    ['a b', '- b', '-c ?'],
  ],
  xxd: [
    ['-l 16 a', '-r -p'],
    ['a b', '-r a b', '- b'],
  ],
  sed: [
    [
      "-n '1,/w/p' a",
      "'s/a/w/g;y/w/e/' a",
      "'s/[/]/w x/'",
      "-e ':a;N;$!ba' -e 's|\\n|w|g'",
      "'1i w x'",
      "'w /dev/stdout'",
    ],
    [
      '-i s/a/b/ a',
      's/a/b/ -ni a',
      '--in-place p a',
      "'w out'",
      "'s/a/b/gw out'",
      "'s/a/b/e'",
      "'1e date'",
      '-f x',
      '-e ?',
    ],
  ],
  awk: [
    [
      "-F: '$3 > 9 { print $1 }' a",
      "'{ print ($1 > $2) }'",
      `'/a|b/ || $1 == "|" { print ">" }'`,
      `'{ print > "/dev/stderr" }'`,
      "'{ print $1; if ($2 > 1) n++ }'",
      "-v x=1 '{ print $1 / 2 }'",
    ],
    [
      `'{ print > "out" }'`,
      `'{ printf("%s", $1) >> $2 }'`,
      `'{ print $1,\n$2 > "out" }'`,
      `'{ print | "sh" }'`,
      `'{ "date" | getline d }'`,
      `'{ system("x") }'`,
      `'{ n = a / 2; system("x"); n = a / 2 }'`,
      `'{ print > "/dev/stderr" ".log" }'`,
      `'@load "x"'`,
      '-f x.awk',
      '-i inplace 1 a',
      '?',
    ],
  ],
  git: [
    [
      'status -s',
      '-C ? --no-pager log --oneline -n 5',
      'diff HEAD -- ?',
      '-c color.ui=never show',
      'branch -avv',
      'branch --contains abc',
      'tag -l v*',
      'config user.name',
      'config --get-regexp a b',
      'stash list',
      'remote -v',
      'reflog -5',
      'clean -fdn',
      'commit --help',
    ],
    [
      'diff --output=x',
      'log --ext-diff',
      'log ?',
      '-c core.fsmonitor=x status',
      'branch new',
      'branch -D old',
      'branch -v new',
      'tag v1',
      'tag -d v1',
      'config user.name x',
      'config --unset user.name',
      'config edit',
      'stash',
      'stash drop',
      'remote add a b',
      'reflog expire --all',
      'clean -fd',
      'clean -fe -n',
      'grep -Ovim x',
      'symbolic-ref HEAD refs/heads/x',
      'fetch',
      'st',
    ],
  ],
  curl: [
    [
      '-fsSL https://example.com',
      '-sI example.com/a',
      '-o /dev/null -w %{http_code} localhost:80',
      '-G -d a=b example.com',
    ],
    [
      '-o a example.com',
      '-sO example.com/a',
      '-X DELETE example.com',
      '-d a=b example.com',
      '-c jar example.com',
      '-K config',
      '-w %output{a} example.com',
      "-H 'X-HTTP-Method-Override: DELETE' example.com",
      'dict://localhost:6379/flushall',
      '?',
    ],
  ],
  wget: [
    ['-qO- example.com', '--spider example.com'],
    ['example.com', '-O a example.com', '-O- --post-data=a example.com'],
  ],
  date: [
    ['+%F', '-d ? +%s', '-Iseconds'],
    ['-s now', '--set=now', '01010000'],
  ],
  hostname: [
    ['', '-f'],
    ['name', '-F file'],
  ],
  tree: [['-L 2'], ['-o out']],
  rg: [['-n -e --pre'], ['--pre sh x']],
  tar: [
    ['tzf a.tgz', '-tvf a.tar', 'xOf a.tar b', 'cf - dir'],
    ['xf a.tar', 'cf a.tar dir', 'cf - dir --remove-files', '-tf a -I sh', 'tf host:a'],
  ],
  gzip: [
    ['-dc a.gz', '-9', '-t a.gz'],
    ['a', '-dk a.gz', '-S -c a', '?'],
  ],
  unzip: [
    ['-l a.zip', '-p a.zip b', '-Z1 a.zip'],
    ['a.zip', '-q a.zip', 'a.zip -l', '-T a.zip'],
  ],
  less: [
    ['-N a', '+G a'],
    ['-o log', '+!x a'],
  ],
  crontab: [['-l'], ['', '-r', 'file', '-l -r']],
  ip: [
    ['a', '-br addr show dev lo'],
    ['l s lo down', 'addr flush dev lo', '-batch x'],
  ],
  node: [['--version', '-v'], ['a.js --help']],
  npm: [
    ['ls --depth=0', 'config get cache', 'audit'],
    ['install', 'audit fix', 'version patch', 'config set a b'],
  ],
  pip3: [
    ['list', 'show a'],
    ['install a', 'list --log a', 'cache purge'],
  ],
  docker: [
    ['ps -a', 'compose -f a.yml logs', 'volume ls', 'run --help'],
    ['rm a', 'volume prune', 'compose down', 'compose config -o a', 'run image --help'],
  ],
  kubectl: [['-n a get pods -o yaml'], ['delete pod a', '-n get delete pod a', 'config use-context a']],
  gh: [
    ['pr view 1', 'api repos/a/b', 'api -X GET search -f q=a'],
    ['pr merge 1', 'api a -f b=c', 'api -XDELETE a'],
  ],
  aws: [
    ['s3 ls', 'ec2 describe-instances'],
    ['s3 rm s3://a/b', 's3api get-object --bucket a --key b out'],
  ],
  journalctl: [['-u a -n', '--no-pager --boot=1'], ['--vacuum-time=1s']],
  systemctl: [['--user status a'], ['stop a']],
};

describe.each(Object.entries(CASES))('%s', (program, [reads, writes]) => {
  test.for(reads)('reads with: %s', (line) => expect(isReadOnly([program, ...words(line)])).toBe(true));
  test.for(writes)('may write with: %s', (line) => expect(isReadOnly([program, ...words(line)])).toBe(false));
});

test('an unknown program is never read-only', () => {
  expect([isReadOnly([undefined, '--help']), isReadOnly([])]).toEqual([false, false]);
});

test('a producer is local, ends by itself and answers the same twice', () => {
  const producers = ['ls -d a', 'find . -name a', 'git ls-files', 'tail -n 1 a', 'tar -tf a.tar'];
  const others = [
    'tail -f a',
    'curl example.com',
    'git ls-remote',
    'sleep 9',
    'yes',
    'date',
    'shuf a',
    'sort -R',
    'rm a',
  ];
  expect([...producers, ...others].filter((line) => isLocalProducer(words(line)))).toEqual(producers);
});

test('a sed script names the files that it writes', () => {
  expect(filesWrittenBySed('/a/w one; two\ns,a\\,,b,gw three\n$!{W four\n}')).toEqual(['one; two', 'three', 'four']);
  expect(filesWrittenBySed('a text\\\nw more text')).toEqual([]);
  expect(filesWrittenBySed('s/unclosed')).toBeUndefined();
});
