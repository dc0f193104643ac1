import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CWD, filePaths, planOn } from '../../support/planner.ts';
import { needs } from '../../support/programs.ts';
import { seeded } from '../../support/random.ts';
import { scratch } from '../../support/scratch.ts';

const SETUP = `a='x y'; b=' p:q::r '; c=; f=d/n.tar.gz; n=3; l=(1 '2 3' ''); e=(); set -- 's t' u`;
const SEPARATORS = ['', 'IFS=:;', "IFS=': ';", 'IFS=;'];
const EXPANSIONS = [
  ...'$a $b $c $u $1 $@ $* $# ${l[@]} ${l[*]} ${l[1]} ${l[-1]} ${e[@]} ${#l[@]} ${#a} ${@:2} ${l[@]:1:1} ${f:2:-3}'.split(
    ' ',
  ),
  ...'${f%.*} ${f##*.} ${f#*/} ${f/./_} ${f//[nz]/k} ${f/#d/e} ${a^} ${l[@]/2/9} $((n*2-1)) $((n>2?n%2:7))'.split(' '),
  ...[
    '${c:-$a}',
    '${c-z}',
    '${u:-"v w"}',
    '${u:-v w}',
    '${a:+"$b"}',
    '${c:+z}',
    '$(echo $a)',
    '$(printf "%s-" $b)',
    '${f: -2}',
  ],
];
const TEXTS = ['k', "'i j'", '""', String.raw`\ `, '{g,h}', '{1..2}', '{,m}', String.raw`$'\t'`, '='];

const ZSH_EXPANSIONS = [
  ...EXPANSIONS.filter((expansion) => !['${a^}', '$#'].includes(expansion)),
  ...'$l $l[1] $l[-2] $l[2,3] $l[$n-1] ${l[4]} $#l $#a $f[3] $f[2,-3] $=a ${=b} ${l:1} ${l%3} ${(@)l} ${l:u}'.split(
    ' ',
  ),
  ...'$f:r $f:h $f:t:r ${f:e} ${f:h:h} ${f:s/n/k/} ${f:gs/./_/} ${${f:t}%%.*} ${(U)f} ${(s:.:)f} ${(j:-:)l} $e'.split(
    ' ',
  ),
];

const SHELLS = ['bash', 'zsh'].filter((name) => needs(name, `apt-get install ${name}`));

test.each(SHELLS)('words expand as they do in %s', (shell) => {
  const { pick, chance, below } = seeded(Number(process.env.UNREGRET_TEST_SEED ?? 1));
  const expansion = () => pick(shell === 'zsh' ? ZSH_EXPANSIONS : EXPANSIONS);
  const text = () => pick(shell === 'zsh' ? [...TEXTS.slice(0, -1), '{2..$n}'] : TEXTS);
  const part = () => (chance(0.3) ? text() : chance(0.5) ? expansion() : `"${expansion()}"`);
  const cases = Array.from({ length: 600 }, () => ({
    setup: `${SETUP}; ${pick(SEPARATORS)}`,
    word: Array.from({ length: 1 + below(3) }, part).join(''),
  }));
  const box = scratch();
  const script = cases.map(({ setup, word }) => `(${setup} set -- ${word}; for w; do printf '[%s]' "$w"; done); echo`);
  writeFileSync(`${box.root}/words`, script.join('\n'));
  const real = box.sh(`${shell} ${box.root}/words`).split('\n');

  let opaque = 0;
  const differing = cases.flatMap(({ setup, word }, at) => {
    // The fields are read back from the name of the file that the plan saves.
    const command = `unset u; ${setup} o=; for w in ${word}; do o+="[$w]"; done; rm "_$o"`;
    const plan = planOn(command, { shell: { program: shell } });
    if (shell === 'zsh' && plan.verdict === 'opaque' && ++opaque) return [];
    const ours = filePaths(plan)[0]?.path.slice(`${CWD}/_`.length);
    return ours === real[at] ? [] : [`${setup.slice(SETUP.length)} ${word}: ${ours}, not ${real[at]}`];
  });
  expect(differing).toEqual([]);
  expect(opaque).toBeLessThan(cases.length / 8);
});
