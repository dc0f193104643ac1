import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { commandLine } from '../../../../../shared/shell/quote.ts';
import { AS_NOBODY, canMount, inPrivateMounts } from '../../../../support/mounts.ts';
import { needs } from '../../../../support/programs.ts';
import { CLI, world } from '../../../../support/world.ts';

const SUDO = needs('sudo', 'apt-get install sudo');

/** An ordinary user with the real sudo, under rules that only this test's mount namespace sees. */
function machine(rule: string) {
  const here = world();
  const { root } = here;
  fs.writeFileSync(`${root}/sudoers`, `Defaults !fqdn, !syslog, logfile=${root}/sudo.log\n#65534 ALL=(ALL) ${rule}\n`);
  here.sh(`cd ${root}; chown -R 65534:65534 .; chown 0:0 sudoers; chmod 440 sudoers; : >sudo.log
    mkdir -p product/dist product/node_modules srv/open srv/private; touch product/node product/package.json
    echo public >srv/open/page; echo secret >srv/private/a.key; chmod 700 srv/private; chown 12:34 srv/private/a.key`);
  // The user may not be able to reach this checkout, or Node, where they are.
  const product = path.resolve(CLI, '../..');
  const mounts = {
    '/etc/sudoers': `${root}/sudoers`,
    [`${root}/product/node`]: process.execPath,
    ...Object.fromEntries(
      ['dist', 'node_modules', 'package.json'].map((name) => [`${root}/product/${name}`, `${product}/${name}`]),
    ),
  };
  const unregret = (...args: string[]) =>
    here.try(
      `${inPrivateMounts(mounts)} ${AS_NOBODY} ${root}/product/node ${root}/product/dist/cli.js ${commandLine(args)}`,
    );
  onTestFinished(() => void unregret('stop'));
  const srv = `${root}/srv`;
  return { here, srv, unregret, sudoLog: () => fs.readFileSync(`${root}/sudo.log`, 'utf8') };
}

describe.skipIf(!SUDO || !canMount())('files behind sudo', () => {
  it("saves what only root can read, also under root's own glob, and puts it back as it was", () => {
    const { here, srv, unregret } = machine('NOPASSWD: ALL');
    const before = here.tree(srv);
    const script = `rm ${srv}/private/*.key; chmod 600 ${srv}/open/page`;
    expect(unregret('run', '--', 'sudo', 'sh', '-c', script)).toMatchObject({ status: 0, stderr: '' });
    expect(fs.readdirSync(`${srv}/private`)).toEqual([]);
    expect(unregret('undo', '--yes')).toMatchObject({ status: 0 });
    expect(here.tree(srv)).toBe(before);
  });

  it('needs no sudo to save what the user can read, and uses it to undo', () => {
    const { here, srv, unregret, sudoLog } = machine('NOPASSWD: ALL');
    const before = here.tree(srv);
    unregret('run', '--', 'sudo', 'rm', '-r', `${srv}/open`);
    expect(sudoLog().match(/COMMAND=\S+/g)).toEqual([expect.stringMatching(/\/rm$/)]);
    expect(unregret('undo', '--yes')).toMatchObject({ status: 0 });
    expect(here.tree(srv)).toBe(before);
  });

  it('saves what the user can read when sudo wants a password, and names the rest', () => {
    const { srv, unregret } = machine('ALL, NOPASSWD: /bin/rm, /usr/bin/rm');
    const { stderr } = unregret('run', '--', 'sudo', 'rm', '-r', srv);
    expect(stderr).toContain(`${srv}/private: permission denied, and sudo: a password is required`);
    expect(JSON.parse(unregret('list', '--json').stdout)).toMatchObject([{ coverage: 'partial', items: 4 }]);
  });

  it('writes nothing when sudo wants a password for the undo', () => {
    const { srv, unregret } = machine('ALL, NOPASSWD: /bin/rm, /usr/bin/rm');
    unregret('run', '--', 'sudo', 'rm', '-r', `${srv}/open`);
    const undo = unregret('undo', '--yes');
    expect(undo.status).toBe(3);
    expect(undo.stdout + undo.stderr).toContain('nothing was written (sudo: a password is required)');
    expect(fs.readdirSync(srv)).toEqual(['private']);
  });
});
