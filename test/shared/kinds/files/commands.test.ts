import { expect, test } from 'vitest';
import { files } from '../../../../shared/kinds/files/commands.ts';
import { withCommands } from '../../../../shared/kinds/registry.ts';
import { quote } from '../../../../shared/shell/quote.ts';
import { scratch } from '../../../support/scratch.ts';

test('command and restore alone bring back exactly the target', () => {
  const box = scratch();
  box.sh(`mkdir -p "it's/deep" flat real; echo 1 > "it's/deep/a"; echo 2 > flat/b; echo 3 > real/c; echo 4 > t
    echo 5 > '[x] $(a).log'; echo 6 > 'x.log'; ln -s t link; ln -s real folder; ln -s gone dangling; chmod 700 flat`);
  const target = {
    paths: [
      { path: `${box.cwd}/it's`, recursive: true },
      { path: `${box.cwd}/flat` },
      { path: String.raw`${box.cwd}/\[x\] $(a).[k-m]*`, glob: true },
      { path: `${box.cwd}/link`, follow: true },
      { path: `${box.cwd}/folder/`, recursive: true },
      { path: `${box.cwd}/dangling`, follow: true },
      { path: `${box.cwd}/missing`, recursive: true },
      { path: `${box.cwd}/*.none`, glob: true },
    ],
  };
  box.sh(
    `sh -c ${quote(files.command(target))} > ~/backup; rm -r ./*; sh -c ${quote(files.restore(target))} < ~/backup`,
  );
  expect(box.sh('find . -mindepth 1 | LC_ALL=C sort').trimEnd().split('\n')).toEqual(
    ['[x] $(a).log', 'dangling', 'flat', "it's", "it's/deep", "it's/deep/a", 'link', 'real', 'real/c', 't'].map(
      (name) => `./${name}`,
    ),
  );
  expect(box.sh('cat link real/c; find flat -perm 700')).toBe('4\n3\nflat\n');
});

test('a target with nothing in it is an empty archive', () => {
  const box = scratch();
  expect(box.sh(`${files.command({ paths: [{ path: `${box.cwd}/missing` }] })} | tar -tf -`)).toBe('');
});

test("a precaution's command leaves out credentials, unless they are protected or hold the workspace", () => {
  const box = scratch();
  const all =
    '.ssh/id .aws/config .netrc .cargo/credentials.toml .claude/a.jsonl .claude/worktrees/w/a .bashrc work/.env';
  box.sh(`cd ~; for file in ${all}; do mkdir -p "$(dirname $file)"; echo 1 >$file; done`);
  const saved = (...paths) => {
    const target = { paths: paths.map(([path, standing]) => ({ path: box.home + path, recursive: true, standing })) };
    const { command } = withCommands({ kind: 'files', target, tier: 3, reason: '', precaution: true });
    const names = box.sh(`sh -c ${quote(command)} | tar -tPf -`).split('\n');
    return all.split(' ').filter((file) => names.includes(`${box.home}/${file}`));
  };
  expect(saved(['', 'workspace'], ['/.aws', 'protected'])).toEqual(['.aws/config', '.bashrc', 'work/.env']);
  expect(saved(['/.claude/worktrees/w', 'workspace'], ['/.ssh/id'])).toEqual(['.claude/worktrees/w/a']);
});
