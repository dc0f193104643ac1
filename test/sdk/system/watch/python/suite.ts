import fs from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { processOf } from '../../../../../sdk/system/processes.ts';
import { type Dovecot, dovecot, imapScript, MAIL_STATE, PASSWORD, startDovecot } from '../../../../support/dovecot.ts';
import { expectUndone, newestBackup, pythonModule, pythonWorld } from '../../../../support/python.ts';
import { until } from '../../../../support/watched.ts';
import type { World } from '../../../../support/world.ts';

/** What the probe must do with the standard library alone, in any Python. */
export function pythonSuite(python: string): void {
  function given(settings = {}): World {
    const here = pythonWorld(python, settings);
    here.sh(`mkdir -p ~/notes/old ~/photos; for n in 1 2 3 4 5 6; do echo note $n >~/notes/n$n; echo photo $n >~/photos/p$n; done
      echo old >~/notes/old/a`);
    return here;
  }
  const HOME = "import os, shutil, subprocess, sys; os.chdir(os.environ['HOME'])";

  describe('files', () => {
    test('every way to change one is undone', async () => {
      const here = given();
      here.sh(`ln -s ~/photos out; ln -s ~/notes/n3 ~/link; echo raw >~/$'\\xff "\\n'; mkdir ~/empty; echo log >~/log`);
      const job = String.raw`
        ${HOME}
        import pathlib, tempfile
        os.remove('notes/n1'); os.remove(b'\xff "\n'); os.remove('work/app/out/p1'); os.rmdir('empty')
        pathlib.Path('notes/n2').write_text('new'); open('link', 'w').write('through'); open('log', 'a').write('more')
        os.replace('photos/p2', 'photos/p3'); os.truncate('photos/p4', 2); os.chmod('photos/p5', 0o600); os.utime('photos/p6', (1, 1))
        notes = os.open('notes', os.O_RDONLY)
        os.close(os.open('n4', os.O_WRONLY | os.O_TRUNC, dir_fd=notes)); os.unlink('n5', dir_fd=notes)
        with tempfile.NamedTemporaryFile(dir='notes', delete=False) as draft: os.rename(draft.name, 'notes/n6')
        os.makedirs('new/deep'); shutil.copy('log', 'new/deep'); os.symlink('x', 'new-link'); shutil.rmtree('notes/old')`;
      await expectUndone(here, pythonModule(here, job), () => here.tree());
    });

    test('threads, forks, pools, asyncio and a daemon are watched', async () => {
      const here = given();
      const job = `
        ${HOME}
        import asyncio, concurrent.futures, multiprocessing
        async def remove(): await asyncio.get_running_loop().run_in_executor(None, os.remove, 'notes/n1')
        if __name__ == '__main__':
          asyncio.run(remove())
          with multiprocessing.get_context('spawn').Pool(2) as pool: pool.map(os.remove, ['notes/n2', 'notes/n3'])
          with concurrent.futures.ThreadPoolExecutor(6) as pool: list(pool.map(os.remove, [f'photos/p{n}' for n in range(1, 7)]))
          if os.fork() == 0:
            os.setsid(); os.closerange(0, 1024); own = os.open('notes/n4', os.O_WRONLY | os.O_TRUNC)
            os.remove('notes/n5'); os._exit(own + os.fstat(own).st_size)
          sys.exit(os.wait()[1])`;
      await expectUndone(here, pythonModule(here, job), () => here.tree());
    });

    test('a child is saved by its rule, or by a probe that its environment does not show', async () => {
      const here = given();
      const job = `
        ${HOME}
        subprocess.run(['rm', '-r', 'old'], cwd='notes'); os.system('rm notes/n1; echo >notes/n2')
        for env, name, more in ({}, 'p1', {}), ({**os.environ, 'PYTHONPATH': 'src'}, 'p2', {'close_fds': False}):
          code = 'import os, sys; getattr(os, "remove")(os.path.join("photos", sys.stdin.read())); print(os.environ.get("PYTHONPATH"), "UNREGRET_WATCH" in os.environ)'
          seen = subprocess.check_output([sys.executable, '-c', code], env=env, input=name, text=True, **more)
          assert seen == f"{env.get('PYTHONPATH')} {bool(env)}\\n", seen`;
      await expectUndone(here, pythonModule(here, job), () => here.tree());
    });

    test('a job that outlasts its call is still watched', async () => {
      const here = given();
      here.env.TMPDIR = `${here.root}/tmp`;
      fs.mkdirSync(here.env.TMPDIR);
      const [ready, go, done] = ['ready', 'go', 'done'].map((name) => `${here.env.TMPDIR}/${name}`);
      const job = `
        ${HOME}
        import time; os.mkdir('${ready}')
        while not os.path.exists('${go}'): time.sleep(0.02)
        os.remove('notes/n1'); os.mkdir('${done}')`;
      const before = here.tree();
      await here.guard.run(
        `${pythonModule(here, job)} >/dev/null 2>&1 & until [ -e ${ready} ]; do sleep 0.02; done; echo $! >${ready}/pid`,
      );
      fs.mkdirSync(go);
      await until(() => fs.existsSync(done) && !processOf(Number(fs.readFileSync(`${ready}/pid`, 'utf8'))));
      expect(await here.guard.undo()).toMatchObject({ ok: true });
      expect(here.tree()).toBe(before);
    });

    test('what a Python without the probe does in the project is undone, also after one that had it', async () => {
      const here = given();
      here.sh('echo mine >draft');
      const job = pythonModule(here, "import os; os.remove('draft')");
      await expectUndone(here, `python3 -m site >/dev/null; PYTHONPATH=${here.root}/modules ${job}`, () => here.tree());
    });

    test('a SQLite file is saved when it is opened, by its name or by a URI', async () => {
      const here = given();
      here.sh(
        `for name in a 'b c'; do sqlite3 ~/"$name.db" 'pragma journal_mode = wal; create table t (x); insert into t values (1), (2)'; done`,
      );
      const job = `
        ${HOME}
        import sqlite3
        for db in sqlite3.connect('a.db'), sqlite3.connect('file:b%20c.db?mode=rw', uri=True):
          db.execute('delete from t'); db.commit(); db.close()`;
      await expectUndone(here, pythonModule(here, job), () =>
        here.sh(`sqlite3 ~/a.db .dump; sqlite3 ~/'b c.db' .dump`),
      );
    });

    test('what cannot be saved is not destroyed, and the program gets a PermissionError', async () => {
      const here = given({ spoolMegabytes: 2 });
      here.sh('head -c 9000000 /dev/urandom >~/photos/large');
      const before = here.tree();
      const { status, stderr } = await here.guard.run(pythonModule(here, `${HOME}\nshutil.rmtree('photos')`));
      expect([status, stderr]).toEqual([
        1,
        expect.stringMatching(/PermissionError: \[Errno 1\] unregret stopped this/),
      ]);
      expect(here.tree()).toBe(before);
    });
  });

  describe('a watched program behaves as an unwatched one', () => {
    const programs = {
      'its path, importers and descriptors': `
        import os, sys
        open('made', 'w').close(); os.remove('made')
        print(sys.path, len(sys.meta_path), len(sys.path_hooks), sorted(os.listdir('/dev/fd')), sys.dont_write_bytecode)
        print({'json', 'socket', 'ssl', 'threading', 'subprocess', 'select'} & set(sys.modules), sys.modules.get('sitecustomize'))`,
      'its tracebacks and exit status': `
        import os, subprocess
        try: os.remove('missing')
        except OSError:
          try: open('missing/file', 'w')
          finally: subprocess.run(['missing-program'], close_fds=True)`,
      'its mocks': `
        import os, socket, pickle, ssl
        from unittest import mock
        with mock.patch('os.lstat') as a, mock.patch('os.path.realpath') as b, mock.patch('socket.socket') as c, mock.patch('os.getcwd') as d:
          open('made', 'w').close(); os.remove('made')
        print([each.call_count for each in (a, b, c, d)], type(mock.create_autospec(socket.socket).listen(1)).__name__)
        print(pickle.loads(pickle.dumps(ssl.SSLContext.load_cert_chain)).__name__, socket.socket.listen.__doc__)`,
      'a finalizer that removes a file at exit': `
        import os
        class Draft:
          def __del__(self, remove=os.remove): remove('made')
        open('made', 'w').close(); draft = Draft()`,
    };
    test.each(Object.entries(programs))('%s', async (_, code) => {
      const here = given();
      const command = pythonModule(here, code);
      const { status, stdout, stderr } = here.try(command);
      expect(stdout + stderr).not.toMatch(/(?:Syntax|Indentation|Name)Error/);
      expect(await here.guard.run(command)).toMatchObject({ status, stdout, stderr });
    });

    test("the user's own sitecustomize runs, and the program is still watched", async () => {
      const here = given();
      pythonModule(here, "import builtins; builtins.doomed = 'notes/n1'", 'sitecustomize');
      const job = `${HOME}\nimport sitecustomize; assert 'modules' in sitecustomize.__file__; os.remove(doomed)`;
      await expectUndone(here, pythonModule(here, job), () => here.tree());
    });

    test('it goes on in silence when nothing answers', () => {
      const here = given();
      const folder = `${here.root}/watches/one`;
      fs.mkdirSync(folder, { recursive: true });
      fs.writeFileSync(`${folder}/setup.json`, JSON.stringify({ socket: `${folder}/gone`, skip: {} }));
      const probe = new URL('../../../../../dist/watch/python', import.meta.url).pathname;
      const command = pythonModule(here, `${HOME}\nos.remove('notes/n1'); os.remove('notes/n2')`);
      const result = here.try(`UNREGRET_WATCH=${folder} PYTHONPATH=${probe}:$PYTHONPATH ${command}`);
      expect(result).toMatchObject({ status: 0, stdout: '', stderr: '' });
      expect([`${folder}/off`, `${here.home}/notes/n2`].map(fs.existsSync)).toEqual([true, false]);
    });
  });

  describe.skipIf(!dovecot)('imaplib', () => {
    let server: Dovecot;
    beforeAll(async () => {
      server = await startDovecot();
    });
    afterAll(() => server?.stop());

    /** The program has its login in its own code, and no variable holds it. */
    function mailWorld(fill?: string) {
      const here = pythonWorld(python);
      const user = server.account(here, fill);
      delete here.env.MAIL_PASSWORD;
      const open = `import imaplib; m = imaplib.IMAP4('127.0.0.1', ${server.port}); m.login('${user}', '${PASSWORD}'); m.select('INBOX')`;
      return { here, user, open, state: () => here.sh(MAIL_STATE) };
    }

    test('messages are undone although each expunge gives the next the same number', async () => {
      const { here, open, state } = mailWorld();
      const job = `${open}\nfor _ in range(3): m.store('1', '+FLAGS', r'\\Deleted'); m.expunge()`;
      await expectUndone(here, pythonModule(here, job), state);
    });

    test('a number means what it does to the program, which has not heard of an expunge by another client', async () => {
      const { here, open, state } = mailWorld();
      const other = imapScript(
        String.raw`imap.select('INBOX'); imap.store('1', '+FLAGS', '\\Deleted'); imap.uid('EXPUNGE', '2')`,
      );
      fs.writeFileSync(`${here.root}/other.sh`, other);
      const job = `${open}\nimport os; os.system('sh ${here.root}/other.sh'); m.store('2', 'FLAGS', '()')`;
      const before = state().replace(/.*'mail 1'.*\n/, '');
      expect(await here.guard.run(pythonModule(here, job))).toMatchObject({ status: 0, stderr: '' });
      expect(state()).not.toBe(before);
      expect(await here.guard.undo()).toMatchObject({ ok: true });
      expect(state()).toBe(before);
    });

    test('reading, moving, appending and dropping a folder are undone, over TLS and after AUTHENTICATE', async () => {
      const { here, user, state } = mailWorld();
      const job = String.raw`
        import imaplib, ssl
        m = imaplib.IMAP4_SSL('localhost', ${server.tlsPort}, ssl_context=ssl.create_default_context(cafile='${server.certificate}'))
        m.authenticate('PLAIN', lambda _: '\0${user}\0${PASSWORD}'); m.select('INBOX')
        m.fetch('4', '(RFC822)'); m.copy('1', 'Trash'); m.store('1', '+FLAGS', r'\Deleted'); m.uid('MOVE', '3', 'Receipts')
        m.append('Receipts', None, None, b'Subject: added\r\n\r\nhello'); m.close(); m.delete('Drafts')`;
      await expectUndone(here, pythonModule(here, job), state);
    });

    test("a loop over a search takes a few steps, and the login's password is never shown", async () => {
      const { here, open, state } = mailWorld("for n in range(40): put('INBOX', f'mail {n}')");
      const job = `${open}\nfor n in m.search(None, 'ALL')[1][0].split(): m.store(n, '+FLAGS', r'\\Deleted')\nm.expunge()`;
      const before = state();
      await here.guard.run(pythonModule(here, job));
      expect(newestBackup(here, 'mail').reasons).toHaveLength(3);
      const [{ id }] = here.unregret(['list', '--json']).json();
      const commands = [
        ['show', id],
        ['show', id, '--json'],
        ['diff', id],
        ['undo', '--yes', '--json'],
      ];
      const shown = commands.map((args) => here.unregret(args)).map(({ stdout, stderr }) => stdout + stderr);
      expect(shown.join()).not.toContain(PASSWORD);
      expect(state()).toBe(before);
    });
  });
}
