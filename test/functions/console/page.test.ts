import { readFileSync } from 'node:fs';
import type { Browser } from 'playwright-core';
import { beforeAll, describe, expect, test } from 'vitest';
import { DAY, HOUR } from '../../../functions/service.ts';
import { chromium, launchChromium } from '../../support/chromium.ts';
import { needs } from '../../support/programs.ts';
import { runCommand } from '../../support/served.ts';
import { all } from '../../support/service.ts';
import { world } from '../../support/world.ts';
import { calls, expectAccessible, follow, openTab, press, sees, soon, startConsole } from './browser.ts';
import { team } from './team.ts';

const sqlite3 = needs('sqlite3', 'apt-get install sqlite3');

describe.skipIf(!chromium)('in Chromium', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
    return () => browser.close();
  });

  test('`unregret console` signs in once, and leaves no lasting token in the browser', async () => {
    const { url, adminToken } = await team();
    const here = world({ url, token: adminToken }).install({ browser: 'echo "$1" > ~/opened' });
    const { stdout } = await runCommand(here, ['console'], { env: { BROWSER: 'browser' } });
    const link = /http\S+/.exec(stdout)[0];
    await soon(() => here.try('cat ~/opened').stdout).toBe(`${link}\n`);
    const page = await openTab(browser, link);
    await sees(page, 'No call has changed anything yet');
    expect(page.url()).toBe(`${url}/`);
    await expectAccessible(page);

    const second = await page.context().newPage();
    await second.goto(`${url}/#/rules`);
    await sees(second, 'No rules yet');
    await press(second, 'Sign out');
    await second.close();
    await page.getByRole('heading', { name: 'Sign in' }).waitFor();
    await page.goto(link);
    await sees(page, 'That link has been used');
    await expectAccessible(page);

    const field = page.getByLabel('Or paste its link, or a token');
    await field.fill('not-a-token');
    await field.press('Enter');
    await sees(page, 'This service did not issue that token');
    await field.fill(` ${adminToken} `);
    await field.press('Enter');
    await sees(page, 'admin in acme');
    const stored = await page.evaluate<string>('JSON.stringify([sessionStorage, localStorage, document.cookie])');
    expect(stored).toContain('expiresAt');
    expect(stored + link).not.toContain(adminToken.split('.')[2]);
  });

  test('finds a backup by keyboard, shows what it saved, and audits that', async () => {
    const { admin, link, member, machine } = await team();
    const { here } = await machine('dev');
    here.sh('mkdir notes; echo one > notes/plan.md');
    await here.call('rm -r notes');
    await here.guard.flush();
    const ci = await member('ci');
    await ci.record('dropdb shop', { coverage: 'none', gaps: ['unreachable'], stopped: true, project: 'shop' });
    for (let build = 0; build < 50; build++) await ci.record(`make build-${build}`);

    const page = await openTab(browser, await link());
    await sees(page, 'The newest 50');
    await press(page, 'Show older');
    await sees(page, '52 in all');
    await press(page, 'Stopped');
    await soon(calls(page)).toEqual(['dropdb shop']);
    await expectAccessible(page);
    await follow(page, 'Clear filters');
    await page.keyboard.press('/');
    await page.keyboard.type('PLAN.md');
    await soon(calls(page)).toEqual(['rm -r notes']);
    await page.locator('a.call').press('Enter');

    await sees(page, `${here.cwd}/notes/plan.md`);
    const [{ id }] = await all(admin.backups.list({ member: 'dev' }));
    await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await press(page, 'Copy');
    await sees(page, 'Copied');
    expect(await page.evaluate('navigator.clipboard.readText()')).toBe(`unregret undo ${id} --member dev`);
    await expectAccessible(page);
    await press(page, 'Pin');
    await sees(page, 'Its pin is lifted');
    await follow(page, 'Place a hold');
    await page.getByLabel('Reason').fill('case 7');
    await press(page, 'Place hold');
    await page.getByRole('cell', { name: 'case 7' }).waitFor();
    await soon(calls(page)).toEqual(['rm -r notes']);
    await expectAccessible(page);
    expect(await admin.backups.get(id)).toMatchObject({ pinned: true, held: true });
    expect(await all(admin.audit.list({ action: 'backup.open' }))).toMatchObject([
      { by: 'admin', details: { backup: id } },
    ]);

    await follow(page, 'Usage');
    await soon(() => page.locator('.totals dd').allTextContents()).toEqual([
      expect.stringMatching(/^[1-9].*B$/),
      '52',
      '98%',
      '$0.00',
    ]);
    await expectAccessible(page);
  });

  test('changes retention after a preview, and overwrites no other admin', async () => {
    const { admin, link, member, clock } = await team();
    const dev = await member('dev');
    await dev.record('rm old');
    clock.now += 10 * DAY;
    await dev.record('rm new');
    const page = await openTab(browser, await link());
    await follow(page, 'Policy');
    const days = page.getByLabel('Days to keep a backup');
    await days.fill('0');
    await page
      .locator(`[id="${await days.getAttribute('aria-describedby')}"]`)
      .getByText('Must be at least 1.')
      .waitFor();
    await press(page, 'Add a kind');
    await expectAccessible(page);
    await page.getByLabel('Kind 1', { exact: true }).fill('sql');
    await page.getByLabel('Days for kind 1').fill('90');
    await days.fill('7');
    await days.press('Enter');
    await sees(page, /2 backups .* would expire sooner.* when 1 backup would/);
    await expectAccessible(page);

    await admin.policy.set({ onGap: 'deny' });
    await press(page, 'Save policy');
    await sees(page, 'Someone else made these changes');
    expect(await page.getByRole('table', { name: 'Changes' }).innerText()).toMatch(/On a gap\s+Ask the person\s+Deny/);
    expect((await admin.policy.get()).retention.days).toBe(30);
    await press(page, 'Review changes');
    await press(page, 'Save policy');
    await sees(page, 'A shortening is waiting');
    expect(await admin.policy.get()).toMatchObject({ onGap: 'deny', retention: { days: 7, kinds: { sql: 90 } } });
  });

  test('a draft that the policy has caught up with is not called unsaved', async () => {
    const { admin, link } = await team();
    const page = await openTab(browser, await link());
    await follow(page, 'Policy');
    await page.getByLabel('Days to keep a backup').fill('60');
    await sees(page, '1 change, not saved');
    await admin.policy.set({ retention: { days: 60 } });
    await page.reload();
    await page.getByLabel('Dollars a day').fill('1');
    await sees(page, '1 change, not saved');
    expect(await page.getByText('Someone else made these changes').count()).toBe(0);
  });

  test('a failed request, a reload and an expired sign-in lose nothing that was typed', async () => {
    const { admin, link, clock } = await team();
    const page = await openTab(browser, await link());
    await follow(page, 'Policy');
    await page.getByLabel('Paths never to save').fill(' *.pem \n\n.env');
    await sees(page, '1 change, not saved');
    await page.reload();
    await press(page, 'Review changes');
    await sees(page, 'No existing backup would expire sooner');
    await page.context().setOffline(true);
    await press(page, 'Save policy');
    await sees(page, 'The service did not answer');
    await page.context().setOffline(false);

    clock.now += 9 * HOUR;
    await press(page, 'Save policy');
    await sees(page, 'Your sign-in has expired');
    await page.keyboard.press('Escape');
    await page.getByLabel('Or paste its link, or a token').fill(await link());
    await press(page, 'Sign in');
    await press(page, 'Save policy');
    await sees(page, 'The policy is saved');
    expect((await admin.policy.get()).privacy.neverCapture.paths).toEqual(['*.pem', '.env']);
  });

  test('issues a token, revokes it, and exports the audit log', async () => {
    const { link, request } = await team();
    const page = await openTab(browser, await link());
    await follow(page, 'Members');
    await press(page, 'New token');
    await page.getByLabel('Member', { exact: true }).fill('two words');
    await press(page, 'Create token');
    await sees(page, 'Must be a name or an address.');
    await page.getByLabel('Member', { exact: true }).fill('007');
    await press(page, 'Create token');
    const token = await page.getByText(/^eyJ/).innerText();
    expect((await request('GET /v1/backups', token)).status).toBe(200);
    await press(page, 'Done');
    await page.getByRole('link', { name: '007' }).waitFor();
    await expectAccessible(page);

    await press(page, 'Revoke the token of admin');
    await press(page, 'Revoke token');
    await sees(page, 'That would leave no admin token');
    await page.keyboard.press('Escape');
    await press(page, 'Revoke the token of 007');
    await press(page, 'Revoke token');
    await sees(page, 'The token of 007 is revoked');
    expect(await (await request('GET /v1/backups', token)).json()).toMatchObject({ code: 'token-revoked' });

    await follow(page, 'Audit log');
    await page.getByLabel('Action').selectOption('token');
    await sees(page, '3 in all');
    await expectAccessible(page);
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Export CSV')]);
    const lines = readFileSync(await download.path(), 'utf8').split('\r\n');
    expect(lines).toHaveLength(5);
    expect(lines[1]).toMatch(/"token\.revoke","admin","[^"]+","'007","agent"/);
  });

  test('approves a learned rule, beside the call that produced it', async () => {
    const { admin, link, learn } = await team();
    const { rule } = await learn();
    const page = await openTab(browser, await link());
    await follow(page, 'Rules');
    await sees(page, 'jot purge work');
    await expectAccessible(page);
    expect((await admin.rules.guidance()).rules).toEqual([]);
    await press(page, 'Approve');
    await sees(page, 'In force');
    expect((await admin.rules.guidance()).rules).toMatchObject([{ id: rule.id }]);
  });

  test('a command full of HTML stays text, and a member sees only their own', async () => {
    const { link, machine, member } = await team();
    await (await member('other')).record('rm private');
    const { here, client } = await machine('dev');
    const name = '<img src=x onerror=alert(1)>';
    const command = `rm '${name}' # </code></a><script>alert(2)</script><a href="javascript:alert(3)">&amp;`;
    here.sh(`touch '${name}'`);
    await here.call(`${command}\u202e`, { session: '"><svg onload=alert(4)>' });
    await here.guard.flush();

    const page = await openTab(browser, await link(client));
    const planted = page.locator('main img, main script, [onload], [href^="javascript"]');
    await soon(calls(page)).toEqual([`${command}\\u202e`]);
    expect(await page.getByRole('navigation').innerText()).toBe('Timeline');
    expect(await planted.count()).toBe(0);
    await page.locator('a.call').click();
    await sees(page, `${here.cwd}/${name}`);
    expect(await planted.count()).toBe(0);
    await follow(page, '"><svg onload=alert(4)>');
    await soon(calls(page)).toHaveLength(1);
    expect(await page.getByLabel('Session').inputValue()).toBe('"><svg onload=alert(4)>');
  });

  test.skipIf(!sqlite3)('in local mode it shows file and row diffs, and undoes only what it previewed', async () => {
    const here = world();
    here.sh(`printf 'keep\\n<b>old</b>\\n' > a.txt; echo gone > b.txt
      sqlite3 shop.db "create table orders (id integer primary key, total); insert into orders values (1, 41), (2, 42)"`);
    await here.call(
      `sed -i s/old/new/ a.txt && rm b.txt && sqlite3 shop.db 'update orders set total = 0 where id = 2'`,
    );
    const { link, stop } = await startConsole(here);
    const page = await openTab(browser, link);
    await page.locator('a.call').click();
    await press(page, 'Preview undo');
    await sees(page, '+<b>old</b>');
    expect(await page.locator('.diff .good').allTextContents()).toContainEqual(expect.stringContaining('42'));
    await expectAccessible(page);

    here.sh('echo later >> a.txt');
    await press(page, 'Undo 3 items');
    await sees(page, 'Something has changed since the preview');
    expect(here.try('test -e b.txt').status).toBe(1);
    await press(page, 'Undo 2 items');
    await sees(page, 'Not everything was undone');
    expect(here.sh('cat a.txt b.txt; sqlite3 shop.db "select total from orders"')).toBe(
      'keep\n<b>new</b>\nlater\ngone\n41\n42\n',
    );

    await page.reload();
    await press(page, 'Preview undo');
    await page.getByLabel('Overwrite conflicts').check();
    await press(page, 'Undo 1 item');
    await sees(page, 'Undone, and checked by reading again');
    expect(here.sh('cat a.txt')).toBe('keep\n<b>old</b>\n');
    await follow(page, 'Take this undo back');
    await sees(page, 'What the undo replaces');
    expect(await stop()).toBe(0);
  });
});
