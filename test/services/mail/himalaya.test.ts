import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { lossAndUndo } from '../../sdk/kinds/mail/loss.ts';
import { type Dovecot, dovecot, imapScript, MAIL_STATE, PASSWORD, startDovecot } from '../../support/dovecot.ts';
import { driverSuite } from '../../support/driver-suite.ts';
import { needs } from '../../support/programs.ts';
import { type World, world } from '../../support/world.ts';

const himalaya = needs('himalaya', 'bash scripts/services/mail.sh');

describe.skipIf(!dovecot || !himalaya)('himalaya', () => {
  let server: Dovecot;
  beforeAll(async () => {
    server = await startDovecot();
  });
  afterAll(() => server.stop());

  function configure(
    here: World,
    { file = '.config/himalaya/config.toml', auth = `raw = "${PASSWORD}"`, more = '' } = {},
  ) {
    const user = server.account(here);
    const account = (name: string, login: string) => `[accounts.${name}]
      email = "${login}" # a comment
      backend = { type = "imap", host = "127.0.0.1", port = ${server.port}, login = "${login}", encryption.type = "none", auth = { type = "password", ${auth} } }\n`;
    fs.mkdirSync(path.dirname(`${here.home}/${file}`), { recursive: true });
    const text = `${account('other', `other-${user}`)}${account('work', user)}${more || 'default = true'}\n`;
    fs.writeFileSync(`${here.home}/${file}`, text.replaceAll('\n', '\r\n'));
    here.env.PATH = `${path.dirname(himalaya as string)}:${here.env.PATH}`;
    return here.configure({ deadlineSeconds: 120 });
  }

  driverSuite({
    kind: 'mail',
    given: (here) => configure(here),
    call: 'himalaya message delete 3 4 && himalaya folder purge -y Trash',
    state: MAIL_STATE,
    later: { work: imapScript("put('INBOX', 'later')"), stays: 'himalaya envelope list | grep -q later' },
    cutOff: (here) => here.sh('sed -i s/hunter2/wrong/ ~/.config/himalaya/config.toml'),
  });

  it('brings back a purged folder of 500 messages, from hook to undo', () => {
    const here = configure(world());
    here.sh(
      imapScript(
        String.raw`for n in range(500): put('Receipts', f'receipt {n}', ['', '\\Seen', '\\Flagged Tax'][n % 3], n % 28 + 1)`,
      ),
    );
    const before = here.sh(MAIL_STATE);
    const command = 'himalaya folder purge --yes Receipts';
    expect(here.hook('PreToolUse', command).stdout).toBe('');
    here.sh(command);
    here.hook('PostToolUse', command);
    expect(here.sh(MAIL_STATE)).not.toContain('receipt');
    const { items, backups } = here.unregret(['undo', '--yes', '--json']).json();
    expect([backups[0].coverage, items.filter(({ status }) => status === 'exact').length]).toEqual(['full', 502]);
    expect(here.sh(MAIL_STATE)).toBe(before);
  });

  it.each([
    'himalaya msg mv -f Receipts inbox 2',
    'himalaya flag set 3 4 draft; himalaya message read 2',
    'himalaya folder expunge INBOX',
    'himalaya folder add New; himalaya message copy New 2; himalaya folder delete -y Drafts',
    `himalaya -o json envelope list 2>/dev/null | jq -r '.[].id' | xargs himalaya message delete`,
    String.raw`printf 'From: a@example.com\nSubject: new\n\ntext\n' | himalaya template save -f Drafts; himalaya message delete -f Drafts 1`,
  ])('undoes `%s`', async (command) => {
    await lossAndUndo(configure(world()), command);
  });

  it('follows a named account, its aliases, its password command, and merged files', async () => {
    const here = configure(world(), {
      file: '.himalayarc',
      auth: `cmd = "sh -c 'echo ${PASSWORD} | rev | rev; : >~/ran'"`,
      more: 'folder.aliases.trash = "Receipts"',
    });
    await lossAndUndo(here, 'himalaya message delete -a work 3');
    await lossAndUndo(here, 'himalaya folder purge -ya work TRASH');

    here.sh(String.raw`rm ~/ran; printf '[accounts.work]\ndefault = true\n' >more.toml`);
    const chosen = 'himalaya -c ~/.himalayarc --config=more.toml folder purge -y Trash';
    expect((await here.call(chosen)).gaps).toMatchObject([{ code: 'refused', blocking: true }]);
    expect(fs.existsSync(`${here.home}/ran`)).toBe(false);
    here.sh(`echo ${PASSWORD} >~/pw; sed -i 's|cmd = ".*" }|cmd = "cat ~/pw" }|' ~/.himalayarc`);
    await lossAndUndo(here, chosen);
  });

  it('does not undo into another account after the configuration changed', async () => {
    const here = configure(world());
    await here.call('himalaya folder purge -y INBOX');
    here.sh(`sed -i 's/login = "user/login = "else/' ~/.config/himalaya/config.toml`);
    const { items } = await here.guard.undo();
    expect(items[0]).toMatchObject({ status: 'failed', note: expect.stringContaining('now lead to imap://else') });
  });
});
