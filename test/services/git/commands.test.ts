import { describe, expect, it } from 'vitest';
import { expectUndone, REMOTE, repository, THEIRS, UNSAVED } from '../../sdk/kinds/git/fixtures.ts';

const STASHES = 'for n in 1 2 3; do echo $n >src/app.js; echo $n >extra$n; git stash push -qum "try $n"; done';
const CONFLICT = `git checkout -q topic; echo other >src/app.js; git commit -qam other; git checkout -q main`;
const SUBMODULE = `git init -q ~/lib; (cd ~/lib; echo a >a; git add .; git commit -qm a)
  git -c protocol.file.allow=always submodule -q add ~/lib vendor; git commit -qm vendor; echo mine >vendor/a`;

/** A command, and what is there before it. */
type Case = [command: string, given?: string];

const KNOWN: Case[] = [
  ['git reset --hard HEAD~1', UNSAVED],
  ['git reset --hard && git clean -fd', UNSAVED],
  ['git reset --hard', 'git update-index --assume-unchanged src/app.js; echo mine >src/app.js'],
  ['git reset topic', `${UNSAVED}; git add -N src/new.js`],
  ['cd src && git restore -SW --source topic "*.js"', UNSAVED],
  ['cd / && git -C ~/work -C app/src checkout .', UNSAVED],
  ['cd ~ && GIT_DIR=work/app/.git git --work-tree=work/app checkout -f topic', UNSAVED],
  ['git checkout -f topic', 'mkdir docs; echo mine >docs/guide.md'],
  ['git checkout topic', `${REMOTE}; git branch -D topic`],
  ['git switch -C topic main~1'],
  ['git switch main', 'git checkout -q --detach; git commit -qm loose --allow-empty'],
  ['git checkout -b next && git add -A && git commit -m all', UNSAVED],
  ['git clean -fdx', UNSAVED],
  ['rm .gitignore; git clean -fd'],
  ['git rm -rf src', `${UNSAVED}; echo odd >"src/$(printf 'caf\\351 *')"; git add src/caf*`],
  ['git mv src lib', UNSAVED],
  ['git stash -u', `${STASHES}; ${UNSAVED}`],
  ['git stash pop 1', STASHES],
  ['git stash clear', STASHES],
  ['git branch -D topic && git branch -D twin', `git branch twin topic; git config branch.topic.remote .`],
  ['git branch -M topic'],
  ['git branch spare && git reset --hard HEAD~1', UNSAVED],
  ['git stash branch side', STASHES],
  ['git tag -d v1'],
  ['git update-ref -d refs/heads/topic'],
  ['git commit -a --amend -m better', UNSAVED],
  ['git rebase main topic'],
  ['git merge topic', CONFLICT],
  ['git merge --abort', `${CONFLICT}; git merge -q topic || :; echo resolved >src/app.js`],
  ['git cherry-pick topic', `${CONFLICT}; git checkout -q main~1; git mv src/app.js src/main.js; git commit -qm move`],
  ['git revert --no-edit HEAD'],
  ['git diff main topic >../p; git apply --index ~/q', 'git diff main topic >~/q'],
  [
    'git worktree remove -f side',
    'git worktree add -qd ~/side; cd ~/side; git commit -qm x --allow-empty; echo s >s; git add s',
  ],
  ['git worktree remove -f ~/side && git branch -D topic', 'git worktree add -q ~/side topic; echo s >~/side/s'],
  ['git worktree add ../side -b side'],
  ['git submodule deinit -f vendor', SUBMODULE],
  ['git remote remove origin && git config user.name me', REMOTE],
  ['git clone . ../copy; git init ~/fresh'],
  ['git commit --amend -m new && git push -f', REMOTE + THEIRS],
  ['git push origin :topic :v1', `${REMOTE}; git branch -D topic; git tag -d v1`],
  ['git push --mirror', `${REMOTE + THEIRS}; git branch -m topic renamed`],
  ['git remote add other ../../remote.git && git push other +main', REMOTE + THEIRS],
];

const OPAQUE: Case[] = [
  ['git checkout --orphan docs && git rm -rf . && git clean -fd'],
  ['git rm -rf --cached src && git clean -fd', UNSAVED],
  ['git add -A && git reset --hard', UNSAVED],
  ['git fetch && git reset --hard origin/main', `${REMOTE + THEIRS}; git commit -qm ours --allow-empty; ${UNSAVED}`],
  ['git pull --rebase', `${REMOTE + THEIRS}; git commit -qm ours --allow-empty`],
  ['git checkout topic && git reset --hard HEAD~1'],
  ['git format-patch -1 --stdout topic | git am'],
  ['git rebase --abort', `${CONFLICT}; git rebase -q main topic || :; echo resolved >src/app.js`],
  ['FILTER_BRANCH_SQUELCH_WARNING=1 git filter-branch --index-filter "git rm --cached src/lib.js" -- --all'],
  ['rm -rf .git && git init && git add . && git commit -m anew', UNSAVED],
  ['git tag there topic && git checkout there'],
  ['git nuke', `git config alias.nuke 'reset --hard HEAD~1'; ${UNSAVED}`],
  ['git commit -am x', `mkdir .git/hooks; echo 'rm .env' >.git/hooks/pre-commit; chmod +x .git/hooks/*; ${UNSAVED}`],
];

describe('undo after a later prune', () => {
  it.each(KNOWN)('%s', async (command, given = undefined) => {
    expect(await expectUndone(repository(given), command)).toBe('known');
  });

  it.each(OPAQUE)('%s, with a snapshot', async (command, given = undefined) => {
    expect(await expectUndone(repository(given), command)).toBe('opaque');
  });
});
