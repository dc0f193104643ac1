import { expect } from 'vitest';
import { type World, world } from '../../../support/world.ts';

/** `main` with two commits, `topic` with one of its own, a tag, and ignored files. */
export const REPOSITORY = String.raw`
  git init -q -b main --template=; mkdir src data; printf '.env\ndata/\n' >.gitignore
  echo v1 >src/app.js; echo lib >src/lib.js; git add .; git commit -qm first
  git checkout -qb topic; mkdir docs; echo guide >docs/guide.md; git add .; git commit -qm guide; git checkout -q main
  echo v2 >src/app.js; git commit -qam second; git tag -am one v1
  echo SECRET=1 >.env; echo rows >data/results.csv`;

export const UNSAVED = `
  echo staged >src/lib.js; git add src/lib.js; echo unstaged >>src/lib.js; echo v3 >src/app.js; echo new >src/new.js`;

export const REMOTE = `
  git init -q --bare -b main --template= ~/remote.git; git remote add origin ~/remote.git; git push -qu origin main topic v1`;

/** A commit on the remote's `main` that this repository has never seen. */
export const THEIRS = `
  git clone -q ~/remote.git ~/theirs; (cd ~/theirs; echo theirs >theirs; git add .; git commit -qm theirs; git push -q)
  rm -rf ~/theirs`;

/** Removes every object that no ref, stash or index holds. */
export const PRUNE = `
  for dir in . ~/remote.git; do [ -e $dir/.git -o -e $dir/HEAD ] || continue
    git -C $dir for-each-ref --format='%(refname)' | grep -vx refs/stash | xargs git -C $dir reflog expire --expire=now HEAD 2>/dev/null || :
    git -C $dir gc -q --prune=now
  done`;

/** All that git and a person can see, without times, and without anything whose name has LATER in it. */
export const STATE = String.raw`set +e; {
  cd ~; find . -name '*.git' -prune -o -printf '%y %m %p %l\n' | LC_ALL=C sort
  find . -name '*.git' -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0r sha1sum
  find ~ -name '*.git' -prune | LC_ALL=C sort | while read -r dir; do
    cd "$(dirname "$dir")"; g() { git --no-optional-locks --git-dir="$dir" "$@"; }
    echo "$dir"; g symbolic-ref -q HEAD; g rev-parse -q --verify HEAD; g for-each-ref refs/heads refs/tags
    g fsck --connectivity-only --no-dangling 2>&1 | grep -v ^notice; g config --local -l | sort; g ls-files -sv
    g log -g --ignore-missing --format='%H %gs %gd' --date=raw refs/stash --; ls "$dir" 2>&1 | grep -e MERGE_HEAD -e rebase-
  done; } | grep -av LATER; true`;

export function repository(more = ''): World {
  const here = world();
  here.sh(`${REPOSITORY}\n${more}`);
  return here;
}

/** Runs a call, lets `later` happen, undoes the call, and expects everything back. Returns the call's verdict. */
export async function expectUndone(here: World, command: string, later = PRUNE) {
  const before = here.sh(STATE);
  const { action, verdict } = await here.call(command);
  expect(action).toBe('pass');
  expect(here.sh(STATE)).not.toBe(before);
  here.sh(later);
  const { items } = await here.guard.undo();
  expect(items.filter(({ status }) => status !== 'exact')).toEqual([]);
  expect(here.sh(STATE)).toBe(before);
  return verdict;
}
