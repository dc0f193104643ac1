import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import type { FileMeta } from '../../../../../sdk/kinds/common/file-meta.ts';
import type { Change, Outcome } from '../../../../../sdk/kinds/driver.ts';
import { files } from '../../../../../sdk/kinds/files/index.ts';
import { openDoor } from '../../../../../sdk/system/doors/open.ts';
import { driverSuite } from '../../../../support/driver-suite.ts';
import { INSTALLED_LIB } from '../../../../support/installed.ts';
import { ROOT } from '../../../../support/mounts.ts';
import { planOn } from '../../../../support/planner.ts';
import { needs } from '../../../../support/programs.ts';
import { type Host, SSHD, sshHost } from '../../../../support/sshd.ts';
import { type World, world } from '../../../../support/world.ts';

const BSDTAR = needs('bsdtar', 'apt-get install libarchive-tools');
const BUSYBOX = needs('busybox', 'apt-get install busybox');
const RSYNC = needs('rsync', 'apt-get install rsync');
const SETFATTR = needs('setfattr', 'apt-get install attr');

const SITE = 'mkdir -p site/css; echo home >site/index.html; echo body >site/css/main.css';
const AWKWARD = String.raw`
  mkdir -p dir/empty dir/a dir/sealed; cd dir
  echo 1 >a/x; echo 2 >a.txt; echo 3 >'it'\''s $(a) *name'; echo 4 >./-rf; echo 5 >'back\nslash'; echo 6 >"new
line"; echo 7 >"$(printf 'caf\303\251')"; echo 8 >"$(printf 'latin\351')"; : >nothing
  long=$(printf 'long%.0s' $(seq 50)); mkdir $long; echo 9 >$long/$long; ln -s $long/$long long-link
  ln -s a to-folder; ln -s /nowhere dangling; ln -s "$(printf 'latin\351')" raw-link; mkfifo pipe
  echo twin >one; ln one a/two; head -c 1500000 /dev/urandom >large
  truncate -s 2M holes; echo end >>holes; truncate -s 3M holes
  echo 10 >sealed/kept; chmod 400 sealed/kept; chmod 500 sealed; chmod 4755 a.txt; chmod 2750 a
  touch -d '2001-02-03 04:05:06.123456789' a/x`;

async function undone(here: World) {
  const { items } = await here.guard.undo();
  expect(items.length).toBeGreaterThan(0);
  return items.filter(({ status }) => status !== 'exact').map(({ key, status, note }) => ({ key, status, note }));
}

/** Runs a call that must be saved in full and must change the host, then undoes it. */
async function expectRoundTrip(here: World, host: Host, command: string) {
  const before = here.tree(host.home);
  expect(await here.call(command)).toMatchObject({ action: 'pass', gaps: [] });
  expect(here.tree(host.home)).not.toBe(before);
  expect(await undone(here)).toEqual([]);
  expect(here.tree(host.home)).toBe(before);
}

describe.skipIf(!SSHD)('files behind ssh', () => {
  let host: Host;
  driverSuite({
    light: true,
    kind: 'files',
    async given() {
      host = await sshHost();
      host.sh(SITE);
    },
    call: () => host.ssh('rm -rf site'),
    state: () =>
      `cd ${host.home}; find site -type f ! -name later -printf '%p %m %U %T@ ' -exec cat {} ';' | cut -d. -f1,2 | sort`,
    traces: () => `find ${host.home} -printf '%p %T@ %C@\n'`,
    later: {
      work: () => host.ssh('mkdir -p site && echo new >site/later'),
      stays: () => `test -f ${host.home}/site/later`,
    },
    cutOff: () => host.freeze(),
  });

  it('merges a later edit to another line', async () => {
    const [here, host] = [world(), await sshHost()];
    host.sh('seq 5 >list; touch -d yesterday list');
    await here.call(host.ssh('sed -i 1d list'));
    host.sh('echo mine >>list');
    expect(await undone(here)).toMatchObject([{ status: 'merged' }]);
    expect(host.sh('xargs <list')).toBe('1 2 3 4 5 mine\n');
  });

  for (const [tar, programs] of [
    ['GNU', {}],
    ['BSD', BSDTAR && { tar: BSDTAR }],
  ] as const) {
    it.skipIf(!programs || !SETFATTR)(`brings back every kind of entry and name with ${tar} tar`, async () => {
      const [here, host] = [world(), await sshHost({ programs: programs || {} })];
      host.sh(`${AWKWARD}; setfattr -n user.bytes -v 0x00ff0a80 a/x; setfattr -n user.note -v text empty`);
      const attributes = () => host.sh('getfattr -d -e hex dir/a/x dir/empty');
      const before = attributes();
      await expectRoundTrip(here, host, host.ssh('chmod u+w dir/sealed; rm -rf dir'));
      expect(attributes()).toBe(before);
    });
  }

  it.skipIf(!BUSYBOX)('works with BusyBox, to the second', async () => {
    const names = ['sh', 'tar', 'find', 'ls', 'mv', 'rm', 'ln', 'chmod', 'chown', 'touch', 'mkdir', 'readlink'];
    const programs = Object.fromEntries(names.map((name) => [name, BUSYBOX as string]));
    const [here, host] = [world(), await sshHost({ programs })];
    host.sh(`${SITE}; ln -s css site/link; touch -t 200102030405 site/index.html site/css/main.css`);
    await expectRoundTrip(here, host, host.ssh('rm -rf site'));
  });

  it('takes as many connections for 1,200 files as for one', async () => {
    const [here, host] = [world(), await sshHost()];
    host.sh('mkdir one many; echo >one/1; for n in $(seq 1200); do echo $n >many/$n; done');
    const counts = [];
    for (const folder of ['one', 'many']) {
      const start = host.logins();
      await here.guard.before({ tool: 'shell', input: { command: host.ssh(`rm -rf ${folder}`) } });
      counts.push(host.logins() - start);
    }
    expect(counts).toEqual([2, 2]);
    expect(
      here
        .unregret(['list', '--json'])
        .json()
        .map(({ items }) => items),
    ).toEqual([1201, 2]);
  });

  it.skipIf(!RSYNC)('undoes rsync --delete, also through the built hook', async () => {
    const [here, host] = [world(), await sshHost()];
    host.sh(`${SITE}; mkdir site/becomes-file; echo old >site/becomes-folder; ln -s css site/link`);
    here.sh(
      'mkdir -p site/becomes-folder; cd site; echo changed >index.html; echo >becomes-file; echo >link; echo >new',
    );
    const before = here.tree(host.home);
    const command = `rsync -a --delete -e 'ssh ${host.options}' site/ 127.0.0.1:site/`;
    expect(here.hook('PreToolUse', command)).toMatchObject({ status: 0, stdout: '' });
    here.sh(command);
    here.hook('PostToolUse', command);
    expect(fs.existsSync(`${host.home}/site/css`)).toBe(false);
    expect(here.unregret(['undo', '--yes'])).toMatchObject({ status: 0 });
    expect(here.tree(host.home)).toBe(before);
  });

  it.skipIf(!RSYNC)("restores after rsync and scp from the step's plain command and restore", async () => {
    const [here, host] = [world(), await sshHost()];
    host.sh(SITE);
    here.sh('mkdir site; echo changed >site/index.html');
    const contents = () => host.sh('grep -r "" site | sort');
    const before = contents();
    for (const call of [
      `rsync -a --delete -e 'ssh ${host.options}' site/ 127.0.0.1:site/`,
      `scp ${host.options} site/index.html 127.0.0.1:site/`,
    ]) {
      const [step] = planOn(call, { cwd: here.cwd, files: { 'site/index.html': '' } }).steps;
      here.sh(`${step?.command} >${here.root}/saved; ${call}`);
      expect(contents()).not.toBe(before);
      here.sh(`${step?.restore} <${here.root}/saved`);
      expect(contents()).toBe(before);
    }
  });

  it('undoes scp over a file, through a link and under all its names', async () => {
    const [here, host] = [world(), await sshHost()];
    host.sh('mkdir real; echo old >real/config; ln real/config other-name; ln -s real/config config');
    here.sh('echo new >config');
    await expectRoundTrip(here, host, `scp ${host.options} config 127.0.0.1:config`);
  });

  it.each([
    ['a glob, expanded there', 'rm site/*/*.css ~/site/.*rc'],
    ['a `?` that stands for a letter of two bytes', `LC_ALL=C.UTF-8 bash -c 'rm site/caf?'`],
    ['a path through a link', 'rm -r link/css/../css'],
    ['a move into folders that it makes', 'mkdir -p a/b && mv site a/b/'],
    ['modes, even one that locks its owner out', 'chmod 0 site/large site/index.html; chmod -R 600 site/css'],
    ['a file in a folder that cannot be written to', 'echo new >sealed/file'],
  ])('undoes %s', async (_, script) => {
    const [here, host] = [world(), await sshHost()];
    host.sh(`${SITE}; echo >site/.rc; echo >site/café; ln -s site link; head -c 2000000 /dev/urandom >site/large
      mkdir sealed; echo old >sealed/file; chmod 555 sealed`);
    await expectRoundTrip(here, host, host.ssh(script));
  });

  it("saves a SQLite database's log with it", async () => {
    const [here, host] = [world(), await sshHost()];
    host.sh('echo pages >app.db; echo commits >app.db-wal');
    await here.call(host.ssh('rm app.db'), { during: `rm ${host.home}/app.db-wal` });
    expect(await undone(here)).toEqual([]);
    expect(host.sh('cat app.db app.db-wal')).toBe('pages\ncommits\n');
  });

  it.skipIf(!ROOT)('gives files back to their owners', async () => {
    const [here, host] = [world(), await sshHost({ privileged: true })];
    host.sh(`${SITE}; chown -R 1234:5678 site; chmod 4755 site/index.html; cp -a site other`);
    await expectRoundTrip(here, host, host.ssh('rm -r site; chown -R 0:0 other'));
  });

  it('names what is excluded, rebuildable or unreadable, and saves the rest', async () => {
    const host = await sshHost();
    const here = world({ local: true, neverCapture: { paths: ['~/site/*.pem'] } });
    host.sh(`${SITE}; cd site; ${INSTALLED_LIB}; mkdir target shut; touch Cargo.toml; echo >key.pem; echo >shut/x; echo >secret
      echo 'Signature: 8a477f597d28d172789f06886806bc55' >target/CACHEDIR.TAG; chmod 0 shut secret`);
    const call = { tool: 'shell', input: { command: host.ssh('rm -rf site') } };
    const { action, gaps, coverage } = await here.guard.before(call);
    expect([action, coverage]).toEqual(['ask', 'partial']);
    here.try(call.input.command);
    await here.guard.after(call);
    expect(gaps.map(({ code, message }) => `${code} ${/site\/([\w.]+)/.exec(message)?.[1]}`)).toEqual([
      'excluded key.pem',
      'rebuildable node_modules',
      'unreadable secret',
      'unreadable shut',
      'rebuildable target',
    ]);
    expect((await undone(here)).map(({ status, key }) => `${status} ${key.split('site/')[1]}`)).toEqual([
      'lost key.pem',
      'lost secret',
      'lost shut: permission denied',
    ]);
    expect(host.sh('LC_ALL=C ls site')).toBe('Cargo.toml\ncss\nindex.html\npackage-lock.json\npackage.json\nshut\n');
  });

  it('saves what an install would not bring back, and no credentials as a precaution', async () => {
    const [here, host] = [world(), await sshHost()];
    host.sh(`mkdir -p app/test/node_modules .config/gh; echo key >.config/gh/hosts.yml; echo a >.config/a; cd app; ${INSTALLED_LIB}
      echo fixture >test/node_modules/a.js; sleep 0.02; echo patched >node_modules/lib/index.js`);
    const { gaps } = await here.call(host.ssh('rm -r app'));
    expect(gaps).toMatchObject([{ code: 'rebuildable', message: expect.stringContaining('npm ci') }]);
    expect(await undone(here)).toMatchObject([{ status: 'recreated', note: expect.stringContaining('npm ci') }]);
    expect(host.sh('cd app; cat test/node_modules/a.js node_modules/lib/*')).toBe('fixture\npatched\n');

    const precaution = await here.guard.before({
      tool: 'shell',
      input: { command: host.ssh('unknown-tool ~/.config') },
    });
    expect(precaution.gaps).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining('.config/gh may') }),
    );
  });

  it('writes nothing through a link that has taken the place of a folder', async () => {
    const [here, host] = [world(), await sshHost()];
    host.sh(`${SITE}; mkdir elsewhere`);
    await here.call(host.ssh('rm site/css/main.css'));
    host.sh('rmdir site/css; ln -s ../elsewhere site/css');
    expect(await undone(here)).toMatchObject([{ status: 'conflict' }]);
    expect(host.sh('ls -A elsewhere')).toBe('');
  });

  it('writes nothing from damaged content or outside the scope, and keeps the only good copy', async () => {
    const [here, host] = [world(), await sshHost()];
    host.sh('mkdir dir; echo now >dir/damaged; echo was >dir/moved');
    const hop = { via: 'ssh' as const, host: '127.0.0.1', options: host.options.split(' ') };
    const door = openDoor({ hops: [hop], env: here.env, cwd: here.cwd });
    const { uid, gid } = fs.statSync(host.home);
    const meta: FileMeta = { type: 'file', mode: 0o644, uid, gid, mtime: '0' };
    const item = (name: string, digest: string) => ({
      key: `${host.home}/${name}`,
      meta,
      content: {
        size: 4,
        digest,
        async *open() {
          yield Buffer.from('wa');
          if (digest === 'bad') throw new Error('it is damaged');
          yield Buffer.from('s\n');
        },
      },
    });
    async function* changes(): AsyncIterable<Change<FileMeta>> {
      for (const [from, to] of [
        [undefined, item('dir/../outside', 'good')],
        [item('dir/damaged', 'now'), item('dir/damaged', 'bad')],
        [undefined, item('dir/good', 'good')],
        [item('dir/moved', 'bad'), undefined],
      ]) {
        yield { key: (from ?? to)?.key as string, from, to };
      }
    }
    const scope = { roots: [{ path: `${host.home}/dir`, recursive: true }], never: [], ownFolder: '', home: host.home };
    const outcomes: Outcome[] = [];
    const source = { scope, saved: async () => undefined, async *payload() {} };
    for await (const outcome of files.apply(changes(), door, source)) outcomes.push(outcome);
    expect(outcomes.map(({ status }) => status)).toEqual(['failed', 'failed', 'applied', 'kept']);
    expect(host.sh('grep -r "" . | sort')).toBe('./dir/damaged:now\n./dir/good:was\n./dir/moved:was\n');
  });

  it('neither accepts a new host key nor runs a command that an option names', async () => {
    const [here, host] = [world(), await sshHost()];
    const ask = (options: string) =>
      here.guard.before({
        tool: 'shell',
        input: { command: `ssh ${options} ${host.options} 127.0.0.1 rm -r site` },
      });
    const newKey = await ask(`-o StrictHostKeyChecking=accept-new -o UserKnownHostsFile=${here.cwd}/hosts`);
    expect(newKey).toMatchObject({ action: 'ask', message: expect.stringContaining('Host key verification failed') });
    const proxied = await ask(`-o 'ProxyCommand=touch ${here.cwd}/ran'`);
    expect(proxied).toMatchObject({ action: 'ask', message: expect.stringContaining('ssh -o ProxyCommand') });
    const local = await ask(`-E ${here.cwd}/log -o PermitLocalCommand=yes -o 'LocalCommand=touch ${here.cwd}/ran'`);
    expect(local.gaps.map(({ code }) => code)).toEqual(['opaque']);

    const hop = {
      via: 'ssh' as const,
      host: '127.0.0.1',
      options: [...host.options.split(' '), '-E', `${here.cwd}/log`],
    };
    await expect(openDoor({ hops: [hop], env: here.env, cwd: here.cwd }).run(['true'])).rejects.toThrow('ssh -E');
    expect(fs.readdirSync(here.cwd)).toEqual([]);
  });
});
