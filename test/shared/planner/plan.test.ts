import { describe, expect, test } from 'vitest';
import { classify } from '../../../shared/planner/classify.ts';
import { plan } from '../../../shared/planner/plan.ts';
import { DEFAULT_POLICY, Policy } from '../../../shared/protocol/backups/policy.ts';
import { Plan } from '../../../shared/protocol/planning/plan.ts';
import { CWD, HOME, planOn, saved } from '../../support/planner.ts';

const first = (tool: string, input: object, facts = []) =>
  Plan.parse(plan({ call: { tool, input, cwd: CWD }, facts }, DEFAULT_POLICY));
const blocking = (command: string, machine = {}) =>
  planOn(command, machine)
    .gaps.filter((gap) => gap.blocking)
    .map(({ code }) => code);

describe('questions', () => {
  test.each(['rm -rf /srv/uploads', 'cd sub && rm -f ./*.log', 'echo "$A" $(ls) > out', 'ls $DIR | grep "$X"'])(
    '%s needs none',
    (command) => {
      expect(first('shell', { command }).status).toBe('ready');
    },
  );

  test('all that is lacking is asked at once', () => {
    expect(first('shell', { command: 'rm "$A" ~/b; cp c d; rm $(ls e)' })).toEqual({
      status: 'needs-facts',
      questions: [
        { kind: 'env', name: 'A' },
        { kind: 'env', name: 'HOME' },
        { kind: 'path', path: `${CWD}/d` },
        { kind: 'output', command: 'ls e', cwd: CWD },
      ],
    });
  });

  test.each([
    'rm $(curl http://localhost/list)',
    'rm $(tail -f list)',
    'rm $(sleep 1; cat /dev/tty)',
    'rm $(git ls-remote)',
    'rm $(sudo ls)',
    'rm $(ls | shuf)',
    'rm $(sort -o list list)',
    'ssh box "rm $(true)\\$(ls)"',
    'PATH=. ls | xargs rm',
  ])('%s is not run to learn its output', (command) => {
    expect(planOn(command).asked.filter(({ kind }) => kind === 'output')).toEqual([]);
  });

  test('a loop asks a bounded number', () => {
    const { asked, verdict } = planOn('for i in {1..900}; do rm "d/$(ls d$i)"; done');
    expect([asked.filter(({ kind }) => kind === 'output').length, verdict]).toEqual([64, 'opaque']);
  });
});

describe('tools', () => {
  test('an edit follows links, and knows ~', () => {
    expect(first('edit', { paths: ['a', '/b'] })).toMatchObject({
      verdict: 'known',
      steps: [
        {
          tier: 3,
          target: {
            paths: [
              { path: `${CWD}/a`, follow: true },
              { path: '/b', follow: true },
            ],
          },
          restore: expect.any(String),
        },
      ],
    });
    expect(first('edit', { paths: ['~/a'] })).toEqual({
      status: 'needs-facts',
      questions: [{ kind: 'env', name: 'HOME' }],
    });
    expect(saved(first('edit', { paths: ['~/a'] }, [{ kind: 'env', name: 'HOME', value: '/h' }]), 3)).toContain('/h/a');
  });

  test('a read needs nothing', () => {
    expect(first('read', {})).toEqual({ status: 'ready', verdict: 'read-only', steps: [], gaps: [] });
  });

  test('any other is opaque', () => {
    expect(first('paint', {}, [{ kind: 'workspace', value: { root: CWD, protect: ['/srv/data'] } }])).toMatchObject({
      verdict: 'opaque',
      steps: [
        {
          kind: 'files',
          tier: 3,
          precaution: true,
          target: { paths: [{ path: CWD, recursive: true }, { path: '/srv/data' }] },
        },
      ],
      gaps: [{ code: 'opaque', message: 'no rule knows the tool paint', blocking: false }],
    });
  });
});

describe('an opaque call', () => {
  test.each([
    ['tool run src/a --fast', []],
    ['tool ~/data --out=/srv/out -o/srv/o ../lib', ['../lib/...', '/srv/o/...', '/srv/out/...', '~/data/...']],
    ['tool "load(\'~/a\')" https://example.com/b', ['~/a/...']],
    ['tool ~/photos/*.jpg', ['~/photos/*.jpg/...']],
    ['/opt/x/tool / /* /usr/bin/x /dev/sda /proc/1 /etc /tmp /home /etc/app.conf', ['/etc/app.conf/...']],
    ['cd ~/data && tool', ['~/data/...']],
    ['cd && tool', []],
    ['tool ~', ['~/...']],
    ['tool "$(other)"; echo > ~/logs/"$(other)"', ['~/logs/...']],
  ])('%s', (command, mentioned) => {
    const planned = planOn(command, { protect: ['/srv/kept'] });
    expect(saved(planned, 3)).toEqual(['...', '/srv/kept/...', ...mentioned].sort());
    expect(planned).toMatchObject({ verdict: 'opaque', gaps: [{ code: 'opaque', blocking: false }] });
  });

  test('still saves by name what is understood', () => {
    expect(saved(planOn('rm ~/a; tool; if then'))).toEqual(['~/a']);
  });
});

describe('a target that is not known', () => {
  test.each([
    ['rm -rf ~/notes/"$(tool)"/x', ['~/notes/...']],
    ['rm /tmp/out-$(tool)', ['/tmp/out-*/...']],
    ['sudo find /srv/x -name y -delete', ['/srv/x/...']],
  ])('%s widens', (command, paths) => {
    expect([saved(planOn(command)), blocking(command)]).toEqual([paths, []]);
  });

  test.each([
    ['rm -rf "$(tool)"', 'unresolved'],
    ['rm -rf /$(tool)', 'unresolved'],
    ['cd "$(tool)" && rm -rf build', 'unresolved'],
    ['tool | xargs rm', 'unresolved'],
    ['sudo find / -name x -delete', 'unresolved'],
    ['rm -rf "$UNSET"/*', 'too-large'],
    ['cat image > /dev/sda', 'unsupported'],
  ])('%s is a blocking gap', (command, code) => {
    expect([saved(planOn(command)), blocking(command)]).toEqual([[], [code]]);
  });

  test.each([
    'tool > "$(other)" 2>/dev/null',
    'mkdir -p "$(tool)"',
    'eval "$(tool)"; rm -rf ~/cache',
    'source ~/.profile && rm -rf build',
    'sh setup.sh',
    'mkdir -p out && rm -rf "$(git rev-parse --show-toplevel)/out"',
  ])('%s does not stall', (command) => {
    const files = { 'setup.sh': 'if tool; then rm -rf "$(tool)"; fi' };
    expect(blocking(command, { files, outputs: { 'git rev-parse --show-toplevel': `${CWD}\n` } })).toEqual([]);
  });
});

describe('doors', () => {
  const doorsOf = (command: string) =>
    planOn(command).steps.map(({ door, target }) => [door, target.paths.map(({ path }) => path)]);
  const ssh = { via: 'ssh', host: 'me@box', options: ['-p', '2222', '-i', 'key'] };

  test('sudo adds a hop, and its redirections do not', () => {
    expect(doorsOf('sudo -u www rm /srv/a > log; sudo -u www sh -c "echo > b"')).toEqual([
      [undefined, [`${CWD}/log`]],
      [[{ via: 'sudo', user: 'www' }], ['/srv/a', `${CWD}/b`]],
    ]);
  });

  test('beyond ssh, paths start at the remote home and no fact applies', () => {
    const command = `ssh -tp 2222 me@box -i key 'rm a; cd /srv && rm b ~/c && sudo rm d; [ "$HOME" = /root ] && rm /e'`;
    expect(doorsOf(command)).toEqual([
      [[ssh], ['a', '/srv/b', 'c', '/e']],
      [[ssh, { via: 'sudo' }], ['/srv/d']],
    ]);
    expect(planOn(command).asked).toEqual([]);
  });

  test('a step passes through its door', () => {
    expect(planOn('ssh box sudo rm /a').steps[0].restore).toContain(
      String.raw` -- box 'sudo -n -- sh -c '\''tar -xpPf -'\'''`,
    );
  });

  test('a capture never runs a command that an ssh option names', () => {
    expect(planOn('ssh -o ProxyCommand=tool box rm a').steps.filter(({ door }) => door)).toEqual([]);
  });

  test('policy closes them', () => {
    const policy = Policy.parse({ doors: { privileged: false } });
    expect(planOn('sudo rm /a', { policy })).toMatchObject({ steps: [], gaps: [{ code: 'excluded', blocking: true }] });
  });
});

test.each([
  ['OUT=~/notes JAVA_HOME=~/jdk tool', ['~/notes/...']],
  ['export DB=/srv/app.db; LOCAL=/srv/other; tool', ['/srv/app.db/...']],
  ['find ~/notes -name "*.md" | parallel gzip', ['~/notes/...']],
  ['echo "rm -r ~/notes" | at now', ['~/notes/...']],
  ['docker run -v ~/data:/data -v ~/models:/models:ro image', ['~/data/...']],
  ['cd "$(mktemp -d)" && tool', []],
])('what %s is given is a mention', (command, paths) => {
  expect(saved(planOn(command), 3)).toEqual(['...', ...paths]);
});

test.each(['git diff --name-only main..HEAD', 'git grep -l old', 'fd -e ts'])(
  'what %s lists after a change lies in its folder',
  (lister) => {
    const plan = planOn(`touch a; ${lister} | xargs rm`);
    expect([saved(plan), plan.gaps]).toEqual([['...', 'a'], []]);
  },
);

test('an archive whose members are not known does not take all of /tmp', () => {
  const plan = planOn('cd /tmp && curl -O http://localhost/a.zip && unzip a.zip', { files: { '/tmp/': '' } });
  expect([plan.verdict, saved(plan), saved(plan, 3)]).toEqual(['opaque', ['/tmp/a.zip'], ['...', '/tmp/a.zip/...']]);
});

describe('classify', () => {
  test.each([
    '',
    'ls $DIR',
    'grep x "$f" | sort | head -3 >/dev/null 2>&1',
    'cd src && git status; echo "rm -rf /"',
    'for f in *.ts; do wc -l "$f"; done',
    'find ~ -name *.txt -exec grep -l x {} + | xargs wc',
    'sed -n 1p ~/a ./*.txt',
    'LC_ALL=C GIT_PAGER=cat git log',
    'command -v rm && bash -c "cat a"',
    "cat <<'EOF'\n$(rm a)\nEOF",
  ])('%s is read-only', (command) => expect(classify(command)).toBe('read-only'));

  test.each([
    'rm -rf build ~/notes',
    'ls > out',
    'find . -delete',
    'mktemp',
    'rm "$f"',
    'rm -rf $OUT/x',
    'git add . && git commit -m x',
    'git reset --hard',
    'git checkout -- src',
    'git clean -fd',
    'git stash',
  ])('%s is known', (command) => {
    expect(classify(command)).toBe('known');
  });

  test.each([
    '$TOOL',
    'git pull',
    'git fetch && git reset --hard origin/main',
    'rm "$(tool)"',
    './ls',
    'PATH=. ls',
    'export LD_PRELOAD=x.so; ls',
    'GIT_EXTERNAL_DIFF=tool git diff',
    'sort $FLAGS a',
    'find $X',
    'eval "$X"',
    'source x',
    'alias ls=rm',
    'f() { :; }; export -f f',
    'read "$X"',
    "x='a[$(rm a)]'; echo $((x))",
    'echo ${X@P}',
    'cat < /dev/tcp/localhost/1',
    'ls )',
    'ls *(e:"rm a":)',
    'sh',
    'echo $(if)',
    'bash -c "ls )"',
    'ls | sh',
  ])('%s is opaque', (command) => expect(classify(command)).toBe('opaque'));

  test.each([
    '[ "$PWD" = /srv ] && rm a',
    'case $(pwd) in /s*) rm a;; esac',
    'cd ..; [ "${OLDPWD:1:1}" = s ] && rm a',
    '[ -n "$X" ] || rm a',
    'read x && rm a',
    'xargs rm',
    'break; return; rm a',
    'for f in *; do rm "$f"; done',
    'while read f; do rm a; done < list',
    'find . -name x | xargs -r rm',
  ])('%s is not read-only anywhere', (command) => expect(classify(command)).not.toBe('read-only'));
});

describe('limits', () => {
  const nested = (depth: number) => `${'echo $('.repeat(depth)}ls${')'.repeat(depth)}`;

  test('a folder that is too deep to exist is not followed', () => {
    expect(planOn(`${`cd ${'a'.repeat(200)} && `.repeat(25)}touch b`)).toMatchObject({ verdict: 'opaque' });
  });

  test('a path in the part that is not reached is a mention', () => {
    const plan = planOn(`cd ${'a'.repeat(4000)} || exit; ${':;'.repeat(500)} rm ~/notes/a`);
    expect([saved(plan), saved(plan, 3)]).toEqual([[], ['...', '~/notes/a/...']]);
  });

  test('size and nesting', () => {
    expect([nested(100), nested(101), nested(50_000)].map(classify)).toEqual(['read-only', 'opaque', 'opaque']);
    expect([2 ** 20 - 5, 2 ** 20].map((size) => classify(`echo ${'a'.repeat(size)}`))).toEqual(['read-only', 'opaque']);
  });

  test.each([
    ['recursion', 'f() { f; f; }; f'],
    ['eval', `x='eval "$x"; eval "$x"'; eval "$x"`],
    ['loops', 'for a in {1..999}; do for b in {1..999}; do for c in {1..999}; do :; done; done; done'],
    ['a loop that never ends by itself', 'x=a; while :; do x=$x$x; tool && break; done'],
    ['braces', `echo ${'{a,b}'.repeat(60)}`],
    ['branches', Array.from({ length: 200 }, (_, at) => `[ -f ${at} ] && v${at}=1`).join('; ')],
  ])('%s cannot hide the command after it', (_, command) => {
    expect(saved(planOn(`${command}; rm ${HOME}/a`))).toEqual(['~/a']);
  });
});
