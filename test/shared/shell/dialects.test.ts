import { describe, expect, test } from 'vitest';
import { classify } from '../../../shared/planner/classify.ts';
import { type Machine, planOn, saved } from '../../support/planner.ts';

const files = { 'a.txt': '', 'b c.txt': '', 'd/x': '', '.cache/x': '' };
const inZsh = (command: string, machine: Machine = {}) =>
  planOn(command, { files, shell: { program: 'zsh' }, ...machine });

describe('zsh', () => {
  test.each([
    ['for f in *.txt; do rm $f; done', ['a.txt', 'b c.txt']],
    ['for f (*.txt) rm $f', ['a.txt', 'b c.txt']],
    ['for f in a b; rm $f; rm z', ['a', 'b', 'z']],
    ['l=(a b c); rm $l[1] "${l[-1]}"', ['a', 'c']],
    ['l=(a b); l[1]=x; l+=y; rm $l', ['b', 'x', 'y']],
    ['echo d | read v; rm $v/x', ['d/x']],
    ['echo >! a >>| b &>! c', ['a', 'b', 'c']],
    ['echo a > list | xargs rm', ['a', 'list']],
    ['f=d/n.txt; rm "$f:r.md" $f:t ${f:h}/z', ['d/n.md', 'd/z', 'n.txt']],
    ['v="a b"; p="*.txt"; rm $=v $p $~p', ['*.txt', '*.txt', 'a', 'b']],
    [String.raw`rm $(echo 'a\nb')`, ['a', 'b']],
    ['rm $(print -l a b)', ['a', 'b']],
    ['noglob rm [a]', ['[a]']],
    ['n=2; rm f{1..$n}', ['f1', 'f2']],
    ['rm d/*.log(.N)', ['d/*.log', 'd/.*.log']],
    ['rm d/<1-5>.log', ['d/...']],
    ['setopt extended_glob; rm d/^x', ['d/...']],
    ['setopt extended_glob; rm d/*.log~*old*', ['d/*.log', 'd/.*.log']],
    ['for f in d/*.log(.); do rm $f; done', ['d/*.log', 'd/.*.log']],
    ['for f in d/**/*.txt; do mv $f ${f:r}.md; done', ['d/...']],
    ['l=(a.o b.c); f=d/../x; rm ${l:#*.c} $f:A', ['a.o', 'x']],
    ['readonly v=a; (v=b) || rm a', ['a']],
    ['command cd d; rm x', ['x']],
    ['(echo *.none) || rm a', ['a']],
    ['f() { rm $0 }; f', ['f']],
    ['rm =tool', ['/opt/tool']],
  ])('%s', (command, paths) => {
    const plan = inZsh(command, { outputs: { 'which tool': '/opt/tool\n' } });
    expect([plan.verdict, saved(plan)]).toEqual(['known', paths]);
  });

  test.each([
    'setopt ksh_arrays',
    'emulate sh',
    'set -A l a b',
    'repeat 2 touch a',
    'foreach f (a b) touch $f; end',
    '() { touch a }',
    '{ touch a } always { touch b }',
    'for a b in 1 2; do touch $a; done',
    'l=(a b); touch x${^l}',
    'touch *(:r)',
    'chpwd() { touch a; }',
    'cdpath=(d)',
  ])('%s is opaque, and what the call mentions is saved', (command) => {
    const plan = inZsh(`${command}\ntool ~/notes`);
    expect(plan.gaps.at(-1)?.message).not.toBe('no rule knows tool');
    expect(saved(plan, 3)).toContain('~/notes/...');
  });

  test.each([
    "ls *(e:'rm x':)",
    'ls *(+clean)',
    "ls *(e:'true | rm x':)",
    "x='*(e:rm y:)'; ls $~x",
    "x='$(rm y)'; echo ${(e)x}",
    'ls >! /dev/null >!out',
    "functions[ls]='rm x'; ls",
    'zshexit() { rm x; }',
    'hash ls=/bin/rm; ls x',
    'l=(-n -delete); find . $l',
  ])('%s is not read-only', (command) => expect(classify(command)).not.toBe('read-only'));

  test.each([
    'read -p "Go on? " -n 1 answer',
    'find -L . -type l | while read -r f; do echo "$f"; done',
    'ls -la src/**/*.ts',
    'git log HEAD~3..HEAD^ --oneline | head -n 5',
    'for f in *.md; do echo "$f: $(wc -l < "$f")"; done',
    'echo "$HOME:$PWD" ${name^^} "${list[@]}" === done',
    'grep -rn "x$" . 2>/dev/null | while read -r line; do echo "${line%%:*}"; done',
  ])('%s stays read-only', (command) => expect(classify(command)).toBe('read-only'));
});

describe('which shell reads a command', () => {
  const split = 'f="a b"; rm $f';
  const quoted = `'${split}'`;

  test.each<[string, Machine, string[]]>([
    [split, {}, ['a', 'b']],
    [split, { shell: {} }, ['a', 'a b', 'b']],
    [`zsh -c ${quoted}`, {}, ['a b']],
    [`bash -c ${quoted}`, { shell: { program: 'zsh' } }, ['a', 'b']],
    ['./x', { files: { x: `#!/usr/bin/env zsh\n${split}` } }, ['a b']],
    [`ssh host ${quoted}`, {}, ['a', 'a b', 'b']],
    ["sh -c 'mkdir {a,b}'", {}, ['a', 'b', '{a,b}']],
    ["dash -c 'mkdir {a,b}'", {}, ['{a,b}']],
    ["sh -c '[[ a = a ]] && cd d; rm x'", { files }, ['d/x', 'x']],
  ])('%s on %j', (command, machine, paths) => {
    const plan = planOn(command, machine);
    expect([plan.verdict, saved(plan)]).toEqual(['known', paths]);
  });

  test('a shell that is not read makes the call opaque, and what it plainly does is still saved', () => {
    for (const plan of [planOn('rm a', { shell: { program: 'fish' } }), planOn("ksh -c 'rm a'")])
      expect([plan.verdict, saved(plan)]).toEqual(['opaque', ['a']]);
  });

  test('what only a possible shell cannot work out stops no call', () => {
    const plan = planOn('l=(a b); rm "${l[(0)]}"', { shell: {} });
    expect([plan.verdict, plan.gaps.filter(({ blocking }) => blocking)]).toEqual(['opaque', []]);
  });
});

describe('.* and the parent folder', () => {
  const bash = (uname: string, dots: string) => ({ files, outputs: { uname, 'echo /.[.]': dots } });
  const recent = bash('Linux', '/.[.]');

  test.each<[string, Machine, boolean]>([
    ['chmod -R go= .*', recent, false],
    ['chmod -R go= .*', bash('Linux', '/..'), true],
    ['chmod -R go= .*', bash('Darwin', '/.[.]'), true],
    ['shopt -u globskipdots; chmod -R go= .*', recent, true],
    ['chmod -R go= .*', { shell: { program: 'zsh' } }, false],
    ["sh -c 'rm -rf .?/data'", recent, true],
    ['npm run x', { files: { 'package.json': '{"scripts":{"x":"rm -f .*/*.log"}}' } }, true],
    ['make', { files: { Makefile: 'x:\n\trm -f .*/*.log' } }, true],
    ["sh -c 'rm -rf .*; mv .* /tmp/x/; chmod -R go= .[!.]*'", { files }, false],
  ])('%s on %j', (command, machine, reaches) => {
    expect(saved(planOn(command, machine)).some((path) => /^\.\.(?:\/|$)/.test(path))).toBe(reaches);
  });
});
