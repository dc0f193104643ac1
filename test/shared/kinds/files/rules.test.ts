import { spawnSync } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { linkedMatches } from '../../../../sdk/core/facts/linked-matches.ts';
import { physical } from '../../../../sdk/system/disk/paths.ts';
import { matcher } from '../../../../shared/pattern.ts';
import { classify } from '../../../../shared/planner/classify.ts';
import { plan } from '../../../../shared/planner/plan.ts';
import { DEFAULT_POLICY } from '../../../../shared/protocol/backups/policy.ts';
import type { FilePath } from '../../../../shared/protocol/file-path.ts';
import type { Fact, Question } from '../../../../shared/protocol/planning/fact.ts';
import { filePaths, planOn, saved } from '../../../support/planner.ts';
import { needs } from '../../../support/programs.ts';
import { Scratch } from '../../../support/scratch.ts';

/** No command below touches a file called `neighbour`, so no plan may save one. */
const TREE = String.raw`
  mkdir -p src/sub dest/sub dest/src/sub mirror/old empty/inner
  for file in a b .env src/a src/.dot src/sub/c 'src/two words' mirror/old/x; do echo "$file" >"$file"; done
  for file in {.,dest,dest/sub,dest/src}/neighbour dest/a dest/sub/c dest/src/a linked; do echo old >$file; done
  ln -s linked link; ln -s dest door; ln -s ../linked dest/b
  tar cf src.tar src; gzip -k src.tar; cp src.tar.gz other.tgz
  printf -- '--- x/a\n+++ y/a\n@@ -1 +1 @@\n-a\n+z\n--- /dev/null\n+++ y/new/file\n@@ -0,0 +1 @@\n+z\n' >fix.diff
  find . -exec touch -h -t 202001010000 {} +`;

/** Commands by the program that they need. */
const COMMANDS: Record<string, string[]> = {
  rm: ['rm a link', 'rm -rf src/* mirror', 'unlink a', 'rmdir -p empty/inner', 'shred -un1 link'],
  mv: [
    'mv a b',
    'mv a door',
    'mv src new',
    'mv -t dest a .e*',
    'mv -T mirror empty/inner',
    'mv -b a dest',
    'mv --backup=t a b',
  ],
  cp: [
    'cp a link',
    'cp a b dest',
    'cp -r src dest',
    'cp -r src/ new',
    'cp -a src/. dest',
    'cp -rT src dest',
    'cp -r src/* door/',
    'cp --parents src/sub/c empty',
    'cp -bS .old a b',
    'mkdir -p new/deep && cp -r src new/deep',
    'echo x >src/new; cp -r src/. empty',
    'install -D -m 600 a new/bin/a',
    'install -d new/bin empty',
  ],
  ln: ['ln -sf a b', 'ln -sfn src door', 'ln -s src/sub', 'ln -f a dest', 'link a new'],
  chmod: ['chmod -R 700 src', 'chmod -w link', 'chmod --reference=src a', 'touch a new link', 'mkfifo pipe'],
  sed: [
    'sed -i s/a/b/ a link',
    'sed -i.bak -e s/a/b/ src/a*',
    "sed -i'*.old' s/a/b/ src/a",
    'sed --follow-symlinks -i s/o/0/ link',
    "sed -n 'w new' a",
  ],
  tee: [
    'tee link new <a',
    'dd if=a of=link',
    'truncate -s0 a',
    'sort -o b a',
    'uniq a b',
    'split -b1 a part.',
    'csplit fix.diff 2',
  ],
  perl: ["perl -0777 -pi.bak -e 's/a/b/g' a b"],
  patch: ['patch -p1 <fix.diff', 'patch -fp1 -d dest -i ../fix.diff', 'cat fix.diff | patch -b -p1'],
  rsync: [
    'rsync -a src dest',
    'rsync -a src/ door',
    'rsync -c a b',
    'rsync -a a new/',
    'rsync -a --delete src/ mirror',
    'rsync -aR src/./sub/c empty',
    'rsync -a --remove-source-files src/ dest/',
    'rsync -ab --backup-dir=../kept --delete src/ mirror/',
    'rsync -cb a b',
  ],
  scp: ['scp a dest', 'scp -r src dest'],
  tar: [
    'tar xzf src.tar.gz -C dest',
    'tar xfC src.tar dest --strip-components 1',
    'tar -x -C dest <src.tar',
    'tar cf - src | tar xf - -C empty',
    'tar cf new.tar a && tar xf new.tar -C empty',
    'tar rf src.tar a',
    'tar cf new.tar --remove-files -C src sub',
  ],
  zip: ['zip -qrm new src', 'zip -qr new.zip src && unzip -qo new.zip -d empty'],
  gzip: ['gzip a', 'gzip -r src', 'gzip -S .z b', 'gunzip -f src.tar.gz', 'gzip -d *.tgz', 'gunzip other.tgz'],
  xz: ['xz a b && unxz a.xz'],
  curl: ['curl -so link file://$PWD/a', 'curl -sO --output-dir dest file://$PWD/a'],
};

describe('everything that the real tool changes was named, and no neighbour', () => {
  let box: Scratch;
  beforeAll(() => {
    box = new Scratch();
    box.sh(`${TREE}\ncp -a . ../template`);
  });
  afterAll(() => box.remove());

  for (const [program, commands] of Object.entries(COMMANDS)) {
    test.skipIf(!needs(program, `install ${program} with the system's package manager`)).for(commands)(
      '%s',
      (command) => {
        box.sh('cd ~/work; rm -rf app; cp -a template app');
        const planned = planIn(box, command);
        const targets = filePaths(planned);
        const covers = targets.flatMap((target) => coverOf(target));
        const before = survey(box.cwd);
        box.try(command);
        const after = survey(box.cwd);

        const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
          (file) => before.get(file) !== after.get(file),
        );
        const named = (file: string) => covers.some((cover) => cover(file));
        // A missing parent folder is implied by what is named below it.
        const implied = (file: string) => !before.has(file) && targets.some(({ path }) => path.startsWith(`${file}/`));
        expect(planned.verdict).toBe('known');
        expect(changed).not.toEqual([]);
        expect(changed.filter((file) => !named(file) && !implied(file))).toEqual([]);
        expect([...before.keys()].filter((file) => file.endsWith('/neighbour') && named(file))).toEqual([]);
      },
    );
  }
});

describe('on a made-up machine', () => {
  const machine = {
    files: { a: '', 'src/b': '', 'in.zip': '', '~/big/': '' },
    outputs: { uname: 'Darwin\n', 'unzip -Z1 in.zip': 'x/\nx/y\n' },
  };

  test.for<[string, string[]]>([
    ['cp a ~/', ['~/a']],
    ["sed -i '' s/a/b/ a", ['a']],
    ['sed -i .bak s/a/b/ a', ['a', 'a.bak']],
    ['sed -i -e s/a/b/ a', ['a', 'a-e']],
    ['gawk -i inplace -v inplace::suffix=.bak 1 n=1 a', ['a', 'a.bak']],
    ['unzip -j in.zip -d ~/big', ['~/big', '~/big/y']],
    ['wget -nv -P src https://example.com/x/a.tgz', ['src/a.tgz', 'src/a.tgz.[0-9]*']],
    ['zstd a', ['a.zst']],
    ['setfattr -n user.a -v b a; xattr -w key value src', ['a', 'src']],
  ])('%s', ([command, paths]) => {
    const planned = planOn(command, machine);
    expect([planned.verdict, saved(planned)]).toEqual(['known', paths]);
  });

  test('BSD copies the content of a source with a trailing slash', () => {
    expect(saved(planOn('cp -r src/ ~/big', machine))).toContain('~/big/b/...');
  });

  test('mode and owner are saved without content', () => {
    expect(filePaths(planOn('chown -R me ~/big; chmod +x a', machine)).map(({ metadata }) => metadata)).toEqual([
      true,
      true,
    ]);
  });

  test.for([
    ["rsync -a --delete -e 'ssh -p 2222' src/ me@host:~/site/", 'site/'],
    ['scp -P 2222 a me@host:/srv/', '/srv/a'],
  ])('%s goes through ssh', ([command = '', target]) => {
    const [step] = planOn(command, machine).steps;
    expect(step?.door).toEqual([{ via: 'ssh', host: 'me@host', options: ['-p', '2222'] }]);
    expect(step?.target.paths).toContainEqual(expect.objectContaining({ path: target }));
  });

  test.for([
    'cp --frobnicate a b',
    "sed -i '1e date' a",
    "perl -pi -e 's/a/unlink/e' a",
    'curl -o a -X PURGE https://example.com',
    'rsync -a src/ host::module',
    "rsync -a -e 'ssh -o ProxyCommand=x' src/ host:site",
    'tar xf in.tar --to-command=sh',
    'rename s/a/b/ a',
    'chown -RL me src',
  ])('%s is opaque', (command) => expect(planOn(command, machine).verdict).toBe('opaque'));
});

function planIn(box: Scratch, command: string) {
  const facts: Fact[] = [];
  for (;;) {
    const planned = plan({ call: { tool: 'shell', input: { command }, cwd: box.cwd }, facts }, DEFAULT_POLICY);
    if (planned.status === 'ready') return planned;
    facts.push(...planned.questions.map((question) => ({ ...question, value: answer(box, question) }) as Fact));
  }
}

function answer({ cwd, env }: Scratch, question: Question) {
  const bash = (script: string, ...args: string[]) =>
    spawnSync('bash', ['-c', script, ...args], { cwd, env, encoding: 'utf8' }).stdout;
  switch (question.kind) {
    case 'env':
      return env[question.name] ?? null;
    case 'path': {
      const stats = existsSync(question.path) && statSync(question.path);
      return stats ? (stats.isDirectory() ? 'folder' : 'file') : null;
    }
    case 'file':
      return readFileSync(question.path, 'utf8');
    case 'glob':
      return bash('compgen -G "$0"', question.pattern).split('\n').filter(Boolean).sort();
    case 'links':
      return linkedMatches(question.pattern);
    case 'real':
      return physical(question.path);
    case 'output':
      return bash(question.command);
    case 'workspace':
      return { root: cwd, protect: [] };
  }
}

/** What a target stands for now: it is reached through the links above it, and through its own if it follows them. */
function coverOf({ path: spelled, glob, recursive, follow }: FilePath): ((file: string) => boolean)[] {
  const real = (file: string): string =>
    existsSync(file) ? realpathSync(file) : path.join(real(path.dirname(file)), path.basename(file));
  const own = path.join(real(path.dirname(spelled)), path.basename(spelled));
  return [own, ...(follow || spelled.endsWith('/') ? [real(spelled)] : [])].map((root) => (file) => {
    const names = file.split('/');
    const depth = root.split('/').length;
    const start = names.slice(0, depth).join('/');
    return (recursive || names.length === depth) && (glob ? matcher(root)(start) : start === root);
  });
}

function survey(root: string, found = new Map<string, string>()) {
  for (const name of readdirSync(root)) {
    const file = path.join(root, name);
    const stats = lstatSync(file);
    const content = stats.isFile() ? `${stats.mtimeMs} ${readFileSync(file, 'hex')}` : '';
    found.set(file, `${stats.mode} ${stats.isSymbolicLink() ? readlinkSync(file) : content}`);
    if (stats.isDirectory()) survey(file, found);
  }
  return found;
}

test.for([
  'cp -r $1 $2',
  'rm',
  'sed -i s/a/b/',
  'find . -exec command1 {} +',
  `find . -exec sh -c 'cp "$@" /tmp' {} +`,
])('%s is not read-only', (command) => {
  expect(classify(command)).not.toBe('read-only');
});
