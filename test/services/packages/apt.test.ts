import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, it, onTestFinished } from 'vitest';
import { quote } from '../../../shared/shell/quote.ts';
import { canMount } from '../../support/mounts.ts';
import { needs } from '../../support/programs.ts';
import { CLI, world } from '../../support/world.ts';

const APT = needs('apt-get', 'use Debian') && needs('sudo', 'apt-get install sudo');

const OVERLAYS = `
  mount -t tmpfs none "$0"; mount -t tmpfs none /run; ip link set lo up
  for folder in etc usr var opt; do
    mkdir "$0/$folder" "$0/$folder.work"
    mount -t overlay overlay -o "lowerdir=/$folder,upperdir=$0/$folder,workdir=$0/$folder.work" /$folder
  done
  : >/run/private; echo ready; read never`;

/** `demo-plugin` depends on `demo`, and its purge removes data that no name points to. */
const REPOSITORY = String.raw`
  deb() {
    mkdir -p $1_$2/DEBIAN $1_$2/etc $1_$2/usr/share/$1; echo $2 >$1_$2/usr/share/$1/version
    echo default >$1_$2/etc/$1.conf; echo /etc/$1.conf >$1_$2/DEBIAN/conffiles
    printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: dev\nDescription: demo\n%b' "$@" >$1_$2/DEBIAN/control
    if [ $1 = demo-plugin ]; then
      printf '#!/bin/sh\nif [ "$1" = purge ]; then rm -rf /var/lib/demo-store; fi\n' >$1_$2/DEBIAN/postrm; chmod +x $1_$2/DEBIAN/postrm
    fi
    dpkg-deb --build $1_$2 >/dev/null
    { cat $1_$2/DEBIAN/control; echo "Filename: ./$1_$2.deb"; echo "Size: $(wc -c <$1_$2.deb)"; echo "SHA256: $(sha256sum <$1_$2.deb | cut -c-64)"; echo; } >>Packages
  }
  mkdir /run/repository; cd /run/repository
  deb demo 1; deb demo 2 'Depends: demo-dep\n'; deb demo-dep 1; deb demo-plugin 1 'Depends: demo\n'; deb demo-later 1
  rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*
  echo 'deb [trusted=yes] file:/run/repository ./' >/etc/apt/sources.list
  printf 'Defaults !fqdn\nroot ALL=(ALL) ALL\n' >/etc/sudoers
  apt-get update; apt-get install -y demo=1 demo-plugin; apt-mark auto demo`;

const STATE = `dpkg-query -W -f '\${Package} \${Version} \${Status}\n' 'demo*' | grep 'ok installed' || :; apt-mark showauto 'demo*'
  grep -rs . /etc/demo.conf /etc/demo-plugin.conf /usr/share/demo* /var/lib/demo-store || :`;

/** This machine as the real apt and dpkg may change it: with no network, and every change in a private overlay. */
async function overlaid() {
  const here = world();
  here.sh(`mkdir ${here.root}/layers`);
  const holder = spawn('unshare', ['--mount', '--net', 'sh', '-ec', OVERLAYS, `${here.root}/layers`]);
  const [said] = await Promise.race([once(holder.stdout, 'data'), once(holder.stderr, 'data')]);
  const inside = (script: string) =>
    `nsenter --target ${holder.pid} --mount --net sh -ec ${quote(`test -f /run/private; cd ${here.cwd}\n${script}`)}`;
  const unregret = (words: string) => here.try(inside(`${process.execPath} ${CLI} ${words}`));
  onTestFinished(() => {
    unregret('stop');
    holder.kill();
  });
  expect(String(said)).toBe('ready\n');
  const sh = (script: string) => here.sh(inside(script));
  sh(REPOSITORY);
  return { sh, unregret };
}

describe.skipIf(!APT || !canMount())('apt', () => {
  it('undoes a purge: the packages, those that went with them, their configuration and their data', async () => {
    const { sh, unregret } = await overlaid();
    sh(
      'echo mine | tee /etc/demo.conf >/etc/demo-plugin.conf; mkdir /var/lib/demo-store; echo rows >/var/lib/demo-store/db',
    );
    const before = sh(STATE);
    expect(unregret('run -- sudo apt-get purge -y demo')).toMatchObject({ status: 0 });
    expect(sh(STATE)).toBe('');
    expect(unregret('undo --yes')).toMatchObject({ status: 0 });
    expect(sh(STATE)).toBe(before);
  });

  it('undoes an upgrade and its new dependency, and leaves a package that was installed since', async () => {
    const { sh, unregret } = await overlaid();
    const before = sh(STATE);
    unregret('run -- apt install -y demo');
    expect(sh(STATE)).toContain('demo-dep 1');
    expect(JSON.parse(unregret('list --json').stdout)).toMatchObject([{ coverage: 'partial' }]);
    sh('apt-get install -y demo-later');
    expect(unregret('undo --yes')).toMatchObject({ status: 0 });
    expect(sh('cat /usr/share/demo-later/version')).toBe('1\n');
    expect(sh(STATE).replace(/^.*later.*\n/gm, '')).toBe(before);
  });

  it('keeps the new version working when the old one is gone, and says what to type', async () => {
    const { sh, unregret } = await overlaid();
    unregret('run -- apt-get install -y demo');
    sh('rm /run/repository/demo_1.deb');
    const undo = unregret('undo --yes --json');
    expect(undo.status).toBe(3);
    expect(JSON.parse(undo.stdout).items).toMatchObject([
      { status: 'manual', note: expect.stringMatching(/run: apt-get install --allow-downgrades demo=1$/) },
      { status: 'kept', note: 'demo needs it' },
    ]);
  });

  it("restores from the step's plain command and restore", async () => {
    const { sh, unregret } = await overlaid();
    const { steps } = JSON.parse(unregret('plan --json -- apt-get remove -y demo-plugin').stdout);
    const { command, restore } = steps.find(({ kind }: { kind: string }) => kind === 'packages');
    sh(`${command} >list; apt-get remove -y demo-plugin; ${restore} <list`);
    expect(sh('cat /usr/share/demo-plugin/version')).toBe('1\n');
  });
});
