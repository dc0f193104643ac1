import { describe, expect, test } from 'vitest';
import { planOn, saved } from '../../support/planner.ts';

const manifest = (scripts: object, fields = {}) => JSON.stringify({ ...fields, scripts });

describe('package scripts', () => {
  const files = {
    'package.json': `\ufeff${manifest(
      {
        pretidy: 'rm before',
        tidy: 'sh clean.sh',
        posttidy: 'rm after',
        test: 'rm -r coverage',
        drop: 'rm',
        'wipe:a': 'rimraf dist "*.log"',
        'wipe:b': 'shx rm -rf out/**/*.js',
        wipe: 'run-s wipe:*',
        pack: 'rm $npm_package_name-$npm_package_version.tgz',
        again: 'npm run again',
      },
      { name: 'app', version: '1.0' },
    )}`,
    'clean.sh': 'rm -rf "$HOME/photos"',
    'src/': '',
    'lib/package.json': manifest({ test: 'rm x' }),
  };

  test.each([
    ['npm run -s tidy', ['after', 'before', '~/photos/...']],
    ['npm run tidy --ignore-scripts', ['~/photos/...']],
    ['pnpm tidy', ['after', 'before', '~/photos/...']],
    ['cd src && npm t', ['coverage/...']],
    ['npm --prefix lib test', ['lib/x']],
    ['yarn --cwd lib test', ['lib/x']],
    ["npm run drop -- -r 'a b'", ['a b/...']],
    ['yarn drop *.tmp', ['*.tmp']],
    ['bun run wipe', ['*.log/...', '*.log/...', 'dist/...', 'out/...']],
    ['npm run pack', ['app-1.0.tgz']],
  ])('%s', (command, paths) => {
    const plan = planOn(command, { files });
    expect([plan.verdict, saved(plan)]).toEqual(['known', paths]);
  });

  test.each(['npm run missing', 'npm run again', 'npm test -w lib', 'npm frobnicate', 'npx ls', 'uv run ls'])(
    '%s is opaque',
    (command) => {
      const plan = planOn(command, { files });
      expect([plan.verdict, saved(plan)]).toEqual(['opaque', []]);
    },
  );

  test('a package.json that is not JSON is opaque', () => {
    expect(planOn('npm test', { files: { 'package.json': '{' } }).verdict).toBe('opaque');
  });

  test.each([
    ['npx -y rimraf@5 dist', ['dist/...']],
    ['npm exec -c "rm a"', ['a']],
    ["uv run --with x --directory src python -c \"open('a', 'w')\"", ['src/a']],
    ['poetry run rm a', ['a']],
  ])('sees through %s', (command, paths) => expect(saved(planOn(command, { files }))).toEqual(paths));
});

describe('make', () => {
  const Makefile = [
    'OUT ?= build # not part of it',
    'SOURCES := $(wildcard src/*.c)',
    'OBJECTS = $(SOURCES:.c=.o) $(addprefix obj/,x \\',
    '  y)',
    'export NAME = n',
    '-include local.mk',
    'ifeq ($(MODE),full)',
    '  EXTRA = all',
    'else',
    '  EXTRA = some',
    'endif',
    '.PHONY: clean deep',
    'clean: objects',
    '\t@-rm -rf $(HOME)/notes/old $(OUT)',
    'objects: ; $(RM) $(OBJECTS) $@',
    'shell:',
    '\tcd src && \\',
    '\trm $$NAME $(EXTRA)',
    '\trm top',
    'deep:',
    '\t$(MAKE) -C lib',
    'odd: main.o',
    '\trm -rf $(foreach a,b,c)',
  ].join('\r\n');
  const files = { Makefile, 'src/a.c': '', 'lib/makefile': 'x:\n\trm y' };
  const objects = ['obj/x', 'obj/y', 'objects', 'src/a.o'];

  test.each([
    ['make', ['build/...', ...objects, '~/notes/old/...']],
    ['make -j 4 clean OUT=dist', ['dist/...', ...objects, '~/notes/old/...']],
    ['make shell', ['src/n', 'src/some', 'top']],
    ['MODE=full make shell', ['src/all', 'src/n', 'top']],
    ['make deep', ['lib/y']],
    ['make -f lib/makefile', ['y']],
  ])('%s', (command, paths) => {
    const plan = planOn(command, { files });
    expect([plan.gaps, saved(plan)]).toEqual([[], paths]);
  });

  test.each(['make odd', 'make missing', 'make -C src'])('%s is opaque, and does not stop the call', (command) => {
    expect(planOn(command, { files }).gaps).toMatchObject([{ code: 'opaque', blocking: false }]);
  });

  test('$(shell …) runs when the makefile is read', () => {
    expect(saved(planOn('make', { files: { Makefile: 'A := $(shell rm a)\nx:\n\ttrue' } }))).toEqual(['a']);
  });
});

describe('Python and Node', () => {
  const python = (code: string) => `python3 -B - one <<'EOF'\n${code}\nEOF`;
  const node = (code: string) => `node - one <<'EOF'\n${code}\nEOF`;

  test.each([
    [`python3 -c "import shutil, os; shutil.rmtree(os.path.expanduser('~/notes'))"`, ['~/notes/...']],
    [python('with open("a", mode="w") as f, open("b") as g, open("c" + ".txt", "rb+"): pass'), ['a', 'c.txt']],
    [
      python('root = Path.home() / "data"\n(root / "a").unlink()\nroot.joinpath("b").write_text(f"{x}")'),
      ['~/data/a', '~/data/b'],
    ],
    [python('name = sys.argv[1]\nos.remove(f"{os.environ[\'HOME\']}/{name}.db")'), ['~/one.db']],
    [python('os.chdir("src")\nos.rename("a", "b")'), ['src/a/...', 'src/b/...']],
    [python('# os.remove("a")\nprint("os.remove(\'b\')", """\nos.remove("c")""")\nitems.remove("d")'), []],
    [python('p = "a"\nfor p in names: os.remove(p)\nos.remove("b" if x else "c")\nos.remove("%s" % y)'), []],
    ['python tools/x.py', ['tools/cache/...']],
    [`node -e "require('fs').rmSync(require('os').homedir() + '/notes', { recursive: true })"`, ['~/notes/...']],
    [
      node(
        'const dir = path.join(process.env.HOME, "d");\nawait fs.promises.writeFile(`${dir}/a`, x); // fs.rmSync("b")',
      ),
      ['~/d/a'],
    ],
    [node('if (x) { copyFileSync("a", "b") }'), ['b']],
    [node(String.raw`"a".replace(/["'\x60]/g, "").split(/\/*/); x = a / b; fs.rmSync("a"); y = c / d`), ['a/...']],
    [node('log(`${items.map((x) => `"${x}`)}`); fs?.unlinkSync(`${"a"}\\x62`)'), ['ab']],
    [node("@sealed class A {}\nconst p = <b>it's</b>;\nconst q: string = 'a';\nfs.unlinkSync(q)"), ['a']],
    [python(`print(f"{x.strip("'")} {{ {y:'^9}"); os.remove("a" "\\x62")`), ['ab']],
    [python(`s = """x\\""""; r = r"\\"'"; os.remove(rf"{'a'}\\d")`), ['a\\d']],
    ['./tools/y.js two', ['tools/two']],
  ])('%s', (command, paths) => {
    const files = {
      'tools/x.py': 'shutil.rmtree(Path(__file__).parent / "cache")',
      'tools/y.js': '#!/usr/bin/env node\nfs.unlinkSync(path.resolve(__dirname, process.argv[2]))',
    };
    const plan = planOn(command, { files });
    expect([plan.verdict, saved(plan)]).toEqual(['opaque', paths]);
    expect(plan.gaps.filter(({ blocking }) => blocking)).toEqual([]);
  });

  test.each([
    [python('for p in (Path.home() / "photos").glob("*.jpg"): p.unlink()'), ['~/photos/...']],
    [python('for p in Path.home().glob("*.bak"): p.unlink()'), ['~/*.bak/...']],
    [python('for f in glob.glob(os.path.expandvars("$HOME/a/**/x")): tidy(f)'), ['~/a/...']],
    [python('home = os.environ["HOME"]\nfor top, _, names in os.walk(osp.join(home, "a", "b")): pass'), ['~/a/b/...']],
    [python('home: Path = Path.home()\ndef f(n): os.remove(os.path.join(home, "a", n))'), ['~/a/...']],
    [python('def f(n): os.remove(f"{Path.home()}/a/img_{n}.jpg")'), ['~/a/img_*/...']],
    [python('for d in ("a", "b"): (Path.home() / d).rmdir()'), ['~/a/...', '~/b/...']],
    [python('def root():\n  return Path.home() / "a"\nself.b = {"k": Path.home() / "b"}'), ['~/a/...', '~/b/...']],
    [python('tidy(at="{}/a".format(Path.home()))'), ['~/a/...']],
    [python('tidy("%s/a" % os.getenv("HOME"))'), ['~/a/...']],
    [python('os.listdir(Path.home())'), ['~/...']],
    [python('print(Path.home(), Path.home() / name, "a/b".split("/"))'), []],
    [node('for (const f of fs.readdirSync(nodePath.join(process.env.HOME!, "a"))) tidy(f)'), ['~/a/...']],
    [node('const d: string = process.env.OUT || join(homedir(), "a");\ntidy(join(d, "b"))'), ['~/a/...', '~/a/b/...']],
    [node('["a", "b"].forEach((d) => tidy(join(process.env.HOME as string, d)))'), ['~/a/...', '~/b/...']],
    [`bun -e 'tidy(join(homedir(), "a"))'`, ['~/a/...']],
    ['deno run -A x.ts', ['~/a/...']],
    ['ruby x.rb', ['~/a/...']],
    [`perl -e 'unlink glob "$ENV{HOME}/a/*"'`, ['~/a/...']],
  ])('a path that code builds is a mention: %s', (command, paths) => {
    const files = { 'x.ts': 'tidy(join(homedir(), "a"))', 'x.rb': 'FileUtils.rm_rf("#{Dir.home}/a")' };
    // A piece of a path, such as "/a", looks like one too.
    const inHome = saved(planOn(command, { files }), 3).filter((path) => path.startsWith('~'));
    expect([...new Set(inHome)]).toEqual(paths);
  });

  test('a folder that code only walks is saved as a precaution', () => {
    const plan = planOn(python('root = Path.home() / "data"\nfor f in root.glob("*"): f.unlink()\nwalk("/srv/x")'));
    expect(saved(plan, 3)).toEqual(['...', '/srv/x/...', '~/data/...']);
  });
});
