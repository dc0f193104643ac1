import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { type Dovecot, dovecot, imapScript, MAIL_STATE, PASSWORD, startDovecot } from '../../../support/dovecot.ts';
import { driverSuite } from '../../../support/driver-suite.ts';
import { runHere } from '../../../support/served.ts';
import { freePort } from '../../../support/server-program.ts';
import { SSHD, sshHost } from '../../../support/sshd.ts';
import { world } from '../../../support/world.ts';
import { lossAndUndo } from './loss.ts';

const C = 'curl -sS -u "$MAIL_USER:$MAIL_PASSWORD"';
const DELETE_TWO = String.raw`${C} $IMAP/INBOX -X 'UID STORE 2:3 +FLAGS (\Deleted)' && ${C} $IMAP/INBOX -X EXPUNGE`;

describe.skipIf(!dovecot)('mail', () => {
  let server: Dovecot;
  beforeAll(async () => {
    server = await startDovecot();
  });
  afterAll(() => server.stop());

  function start(on = server) {
    const here = world({ local: true, deadlineSeconds: 120 });
    on.account(here);
    return here;
  }

  driverSuite({
    kind: 'mail',
    given: (here) => server.account(here),
    call: `${DELETE_TWO} && ${C} $IMAP/ -X 'DELETE Receipts.2024'`,
    state: MAIL_STATE,
    traces: imapScript(
      `for f in ['INBOX', 'Receipts.2024']: print(imap.status(f, '(RECENT UNSEEN UIDNEXT HIGHESTMODSEQ)'))`,
    ),
    later: {
      work: imapScript("put('INBOX', 'later')"),
      stays: `${C} "$IMAP/INBOX?SUBJECT%20later" | grep -q 'SEARCH [0-9]'`,
    },
    cutOff: async (here) => {
      const silent = net.createServer((socket) => socket.on('error', () => {}).resume());
      await once(silent.listen(0, '127.0.0.1'), 'listening');
      onTestFinished(() => void silent.close());
      here.env.IMAP = `imap://127.0.0.1:${(silent.address() as net.AddressInfo).port}`;
    },
  });

  it("names a deleted folder's annotations as not saved, on a server that keeps them", async () => {
    const annotating = await startDovecot('mail_attribute_dict = file:%h/attributes; imap_metadata = yes');
    onTestFinished(() => annotating.stop());
    const here = start(annotating);
    expect(await here.call(DELETE_TWO)).toMatchObject({ coverage: 'full' });
    expect(await here.call(`${C} $IMAP/ -X 'DELETE Receipts.2024'`)).toMatchObject({
      action: 'warn',
      gaps: [{ message: expect.stringContaining('annotations are not saved') }],
    });
  });

  it('removes an upload, and keeps mail that was delivered to its folder meanwhile', async () => {
    const here = start();
    here.sh(String.raw`printf 'Subject: mine\r\n\r\na\r\n' > ~/mine; printf 'Received: by x\r\nSubject: theirs\r\n\r\na\r\n' > ~/theirs
      printf '%s' '${C} -T ~/theirs $IMAP/INBOX' > ~/deliver`);
    await here.call(`${C} -T ~/mine $IMAP/INBOX; sh ~/deliver`);
    const { items } = await here.guard.undo();
    expect(items.map(({ label, status }) => `${label.split(' ')[1]} ${status}`)).toEqual(['mine exact', 'theirs kept']);
  });

  it.each([
    [
      'a move by sequence number, to a new folder',
      `${C} $IMAP/ -X 'CREATE "Old &AOk-"'; ${C} $IMAP/inbox -X 'move 2,4 "Old &AOk-"'`,
    ],
    ['numbers that shift in a loop', `for n in 1 2 3; do ${C} $IMAP/INBOX -X 'MOVE 1 Trash'; done`],
    ['a folder renamed with its children', `${C} $IMAP/ -X 'RENAME Receipts Paid'`],
    [
      'a subscribed parent folder deleted',
      `${C} $IMAP/ -X 'UNSUBSCRIBE Receipts' --next ${C.slice(5)} $IMAP/ -X 'DELETE Receipts'`,
    ],
    [
      'flags and keywords replaced, and mail read',
      `${C} $IMAP/INBOX -X 'STORE 2:3 FLAGS (Junk)'; ${C} "$IMAP/Receipts;UID=2"`,
    ],
    [
      'a draft replaced',
      String.raw`${C} -T ~/draft $IMAP/Drafts; ${C} $IMAP/Drafts -X 'UID STORE 1 +FLAGS (\Deleted)'; ${C} $IMAP/Drafts -X CLOSE`,
    ],
    [
      'ids that a search finds',
      `for uid in $(${C} "$IMAP/INBOX?UNSEEN" | tr -dc '0-9 '); do ${C} $IMAP/INBOX -X "UID MOVE $uid Trash"; done`,
    ],
  ])('undoes %s', async (_, command) => {
    const here = start();
    here.sh(String.raw`printf 'Subject: new\r\n\r\ntext\r\n' >~/draft`);
    await lossAndUndo(here, command);
  });

  it('counts equal messages, and a second undo makes no duplicates', async () => {
    const here = start();
    here.sh(imapScript("for flags in ['', 'Work', '']: put('Trash', 'twin', flags)"));
    const before = here.sh(MAIL_STATE);
    const id = await lossAndUndo(here, `${C} $IMAP/Trash -X 'MOVE 1:2 INBOX'; ${C} $IMAP/INBOX -X EXPUNGE`);
    expect((await here.guard.undo({ id })).ok).toBe(true);
    expect(here.sh(MAIL_STATE)).toBe(before);
  });

  it('keeps mail that arrives during the call, and flags that are set after it', async () => {
    const here = start();
    const during = imapScript("put('INBOX', 'delivered')");
    await here.call(String.raw`${C} $IMAP/INBOX -X "STORE $(date +1):* FLAGS (\\Seen)"`, { during });
    here.sh(`${C} $IMAP/INBOX -X 'STORE 2 +FLAGS (Urgent)'`);
    expect((await here.guard.undo()).ok).toBe(true);
    const state = here.sh(MAIL_STATE);
    expect(state).toContain("INBOX b'delivered'");
    expect(state).toContain(String.raw`b'mail 2' [b'Urgent', b'Work', b'\\Flagged']`);
  });

  it('logs in as curl does: over TLS, by STARTTLS, from a URL and from .netrc', async () => {
    const here = start();
    const user = here.env.MAIL_USER as string;
    here.sh(`printf '# mail\r\nmachine localhost\r\n login ${user} password ${PASSWORD}\n' >~/.netrc`);
    const flag = "-X 'STORE 1 +FLAGS (A)'";
    await lossAndUndo(here, `curl -n --cacert ${server.certificate} imaps://localhost:${server.tlsPort}/INBOX ${flag}`);
    await lossAndUndo(
      here,
      `curl -k --ssl-reqd imap://${encodeURIComponent(user)}:${PASSWORD}@127.0.0.1:$IMAP_PORT/INBOX ${flag}`,
    );
    const untrusted = await here.call(`${C} imaps://localhost:${server.tlsPort}/INBOX ${flag}`);
    expect(untrusted.gaps).toMatchObject([{ code: 'unreachable', message: expect.stringContaining('certificate') }]);
  });

  it.skipIf(!SSHD)('connects from the machine on which curl runs', async () => {
    const here = start();
    const host = await sshHost();
    const curl = `curl -sS -k -u ${here.env.MAIL_USER}:${PASSWORD}`;
    await lossAndUndo(here, host.ssh(`${curl} --ssl-reqd ${here.env.IMAP}/ -X 'DELETE Drafts'`));
    expect(host.logins()).toBeGreaterThan(3);
  });

  it('lets mail be sent, and an undo says that it cannot take that back', async () => {
    const here = start();
    await here.call(DELETE_TWO);
    const deleted = here.sh(MAIL_STATE);
    const sent = await here.call(`curl smtp://127.0.0.1:${await freePort()} --mail-rcpt b@example.com -T /dev/null`);
    expect(sent).toMatchObject({ action: 'pass', coverage: 'none' });
    expect(await here.guard.undo()).toMatchObject({ items: [], gaps: [{ code: 'irreversible' }] });
    expect(here.sh(MAIL_STATE)).toBe(deleted);
  });

  it('exports .eml files, and shows no password', async () => {
    const here = start();
    const raw = here.sh(`${C} "$IMAP/Receipts;UID=1"`);
    const { id = '' } = await here.call(`curl -u $MAIL_USER:${PASSWORD} $IMAP/ -X 'DELETE Receipts'`);
    await runHere(here, ['export', id, `${here.root}/out`]);
    expect(here.sh(`cat ${here.root}/out/mail-0/Receipts/'in Receipts'*.eml`)).toBe(raw);
    const shown = (await runHere(here, ['show', id, '--json'])).stdout;
    expect(shown).toContain('in Receipts');
    expect(shown + fs.readFileSync(`${here.root}/out/backup.json`)).not.toContain('hunter2');
  });

  it('finds a password in its variable again, and says so if it is not set', async () => {
    const here = start();
    await here.call(DELETE_TWO);
    const { items } = await here.newGuard({ env: { ...here.env, MAIL_PASSWORD: undefined } }).undo();
    expect(items[0]).toMatchObject({ status: 'failed', note: expect.stringContaining('MAIL_PASSWORD') });
    expect((await here.guard.undo()).ok).toBe(true);
  });

  it('names a wrong password and a never-captured host as gaps', async () => {
    const here = start();
    const wrong = await here.call('curl -u a:wrong $IMAP/INBOX -X EXPUNGE');
    expect(wrong.gaps).toMatchObject([{ blocking: true, message: expect.stringContaining('Authentication failed') }]);
    here.configure({ neverCapture: { hosts: ['127.0.0.*'] } });
    expect((await here.newGuard().before({ tool: 'shell', input: { command: DELETE_TWO } })).gaps).toMatchObject([
      { code: 'excluded' },
    ]);
  });

  it('expunges no other mail on a server without MOVE and UIDPLUS', async () => {
    const plain = await startDovecot('imap_capability = IMAP4rev1');
    onTestFinished(plain.stop);
    const here = start(plain);
    await lossAndUndo(here, `${C} $IMAP/INBOX -X 'MOVE 1:2 Trash'`);
    await here.call(`${C} $IMAP/Receipts -X 'COPY 1 INBOX'`);
    expect((await here.guard.undo()).items).toMatchObject([{ status: 'manual' }]);
    expect(here.sh(MAIL_STATE)).toContain("INBOX b'mail 5'");
  });
});
