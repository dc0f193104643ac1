import type { Browser, Page } from 'playwright-core';
import { beforeAll, describe, expect, test } from 'vitest';
import { chromium, launchChromium } from '../../support/chromium.ts';
import { world } from '../../support/world.ts';
import { calls, expectAccessible, follow, openTab, press, sees, soon, startConsole } from './browser.ts';
import { team } from './team.ts';

/** The page's own offset of a button's top edge. */
const topOf = async (page: Page, name: string) =>
  (await page.getByRole('button', { name }).boundingBox()).y + (await page.evaluate<number>('scrollY'));

describe.skipIf(!chromium)('getting something back in Chromium', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
    return () => browser.close();
  });

  test('search finds the last file of a large folder and the end of a long call, and names what it left out', async () => {
    const { link, machine } = await team();
    const { here } = await machine('dev');
    here.sh("mkdir photos; touch photos/img-{100..399}.jpg $'photos/ze\\xcc\\x81bra' other log");
    await here.call('rm -r photos');
    const long = `echo ${'filler '.repeat(80)}>log\nAPI_TOKEN=hunter2hunter2 true # the-very-end`;
    await here.call(long);
    await here.call('rm other', { reported: false });
    await here.guard.flush();

    const page = await openTab(browser, await link());
    const search = page.getByLabel('Search');
    for (const [words, found] of [
      ['IMG-399.jpg rm', 'img-399.jpg'],
      ['z\u00e9bra', 'ze\u0301bra'],
    ]) {
      await search.fill(words);
      await soon(() => page.locator('.found').allTextContents()).toEqual([`${here.cwd}/photos/${found}`]);
    }
    await sees(page, '1 backup could not be searched in full');
    await expectAccessible(page);
    await search.fill('hunter2');
    await sees(page, 'No backup matches');
    await search.fill('the-very-end');
    await page.locator('a.call', { hasText: 'filler' }).click();
    await soon(() => page.locator('.title').textContent()).toBe(long.replace('hunter2hunter2', '***'));
    await expectAccessible(page);
  });

  test('Back returns to the same rows, place and link, and a filter says what is wrong in plain words', async () => {
    const { link, member, url } = await team();
    const ci = await member('ci');
    const session = '4f9c21ab-0000-4000-8000-000000000000';
    const first = await ci.record('make first', { session });
    for (let build = 0; build < 120; build++) await ci.record(`make build-${build}`);
    const page = await openTab(browser, await link());
    await press(page, 'Show older');
    const row = page.getByRole('link', { name: 'make build-30', exact: true });
    await row.scrollIntoViewIfNeeded();
    const { y } = await row.boundingBox();
    await row.click();
    await sees(page, 'Get it back');
    expect(await page.evaluate('scrollY')).toBe(0);
    await page.goBack();
    await soon(async () => (await row.boundingBox()).y).toBe(y);
    expect(await page.evaluate('document.activeElement.textContent')).toBe('make build-30');
    await press(page, 'Show older');
    await sees(page, '121 in all');

    await page.getByLabel('Kind').fill('my files');
    await sees(page, 'Kind “my files” has a character that it cannot have');
    await expectAccessible(page);
    await page.goto(`${url}/#/?tier=9&only=new&member=a%20b&from=2026-02-03&to=2026-02-01`);
    await soon(() => page.locator('.notice span').allTextContents()).toEqual([
      'Member “a b” must be a name or an address.',
      'Method “9” must be at most 4.',
      'Show “new” is not one of the choices.',
      'To “2026-02-01” is before the From date.',
    ]);
    for (const name of ['Member', 'Method', 'Show', 'To']) await press(page, `Clear ${name}`);
    await sees(page, 'The newest 50');
    await page.goto(`${url}/#/audit?about=a%20b&from=soon`);
    await sees(page, 'About “a b” has a character');
    await sees(page, 'From “soon” is not a date');

    await page.goto(`${url}/#/?session=4f9c21ab`);
    await soon(calls(page)).toEqual(['make first']);
    await page.goto(`${url}/#/backups/${first.id.slice(-6).toUpperCase()}`);
    await page.waitForURL(`${url}/#/backups/${first.id}`);
    await sees(page, 'Get it back');
    await page.goto(`${url}/#/audit?about=${first.id.slice(-6)}`);
    await sees(page, '1 in all');
    await page.goto(`${url}/#/backups/${first.id.slice(0, 4)}`);
    await sees(page, 'The newest 50');
    await expectAccessible(page);
    for (const unknown of ['zzzzzz', 'x', 'no-such-id']) {
      await page.goto(`${url}/#/backups/${unknown}`);
      await sees(page, 'No backup has that id');
    }
  });

  test('an undo is in reach above its items, counts each once, and leaves a next step if it is partial or unanswered', async () => {
    const here = world();
    here.sh('git init -q; mkdir data; touch data/{100..349}; echo one >a.txt; echo "print(1)" >job.py');
    // The folder is in a step of its own, and in the standing set of the script.
    await here.call('rm -r data; echo two >a.txt; python3 job.py');
    here.sh('echo mine >a.txt');
    const page = await openTab(browser, (await startConsole(here)).link);
    await page.getByRole('cell', { name: '252', exact: true }).waitFor();
    await page.locator('a.call').click();
    await press(page, 'Preview undo');
    expect(await topOf(page, 'Undo 251 items')).toBeLessThan(800);
    await press(page, 'Undo 251 items');
    await sees(page, /Not everything was undone: (251 exact, 1 conflict|1 conflict, 251 exact)\./);
    await sees(page, 'A conflict holds later work');
    await sees(page, 'Partly undone');
    await expectAccessible(page);

    await press(page, 'Preview again');
    await page.getByLabel('Overwrite conflicts').check();
    await page.route('**/undo', async (route) => {
      await route.fetch();
      await route.abort();
    });
    await press(page, 'Undo 1 item');
    await sees(page, 'No answer came');
    await press(page, 'Preview again');
    await sees(page, 'Nothing that was saved differs now');
    expect(here.sh('cat a.txt; ls data | wc -l')).toBe('one\n250\n');
  });

  test('groups calls under their prompts, shows a net diff, and rewinds to a prompt after a preview', async () => {
    const here = world();
    here.sh('git init -q; echo first >a.txt; echo keep >b.txt');
    const [one, two] = ['one', 'two'].map((session) => here.newGuard({ session }));
    await one.prompted('Stays as it is.');
    await here.call('echo old >a.txt; echo base >base.txt', { session: 'one' });
    await one.prompted('Rename the <b>widget</b>.\nEverywhere.');
    await here.call('echo middle >a.txt; echo x >tmp.txt', { session: 'one' });
    await two.prompted('Meanwhile, tidy up.');
    await here.call('rm b.txt', { session: 'two' });
    await here.call('echo last >a.txt; rm tmp.txt', { session: 'one' });
    here.sh('echo mine >mine.txt');
    const page = await openTab(browser, (await startConsole(here)).link);
    await soon(() => page.locator('.prompt-text, a.call').allTextContents()).toEqual([
      'Rename the <b>widget</b>.\nEverywhere.',
      'echo last >a.txt; rm tmp.txt',
      'echo middle >a.txt; echo x >tmp.txt',
      'Meanwhile, tidy up.',
      'rm b.txt',
      'Stays as it is.',
      'echo old >a.txt; echo base >base.txt',
    ]);
    await expectAccessible(page);
    await page.getByLabel('Search').fill('meanwhile');
    await soon(calls(page)).toEqual(['rm b.txt']);
    await follow(page, 'Clear filters');
    // A turn's diff is its own, although a later turn overwrote the line.
    await follow(page, 'Stays as it is.');
    await soon(() => page.locator('.diff .good, .diff .bad').allTextContents()).toEqual([
      '-first\n',
      '+old\n',
      '+base\n',
    ]);
    await page.goBack();

    await page.getByRole('link', { name: 'Rename the' }).click();
    await soon(() => page.locator('.diff .good, .diff .bad').allTextContents()).toEqual(['-old\n', '+last\n']);
    await soon(calls(page)).toHaveLength(2);
    await page.goBack();
    await follow(page, 'Rewind to here');
    await page.getByRole('list', { name: 'Turns that are taken back' }).getByText('Meanwhile').waitFor();
    await expectAccessible(page);
    await here.call('echo late >late.txt', { session: 'two' });
    await press(page, 'Rewind 2 items');
    await sees(page, 'Something has changed since the preview');
    await press(page, 'Rewind 3 items');
    await sees(page, 'Rewound, and checked by reading again: 3 exact.');
    await sees(page, 'This turn is taken back');
    expect(here.sh('cat *.txt')).toBe('old\nkeep\nbase\nmine\n');
    expect(await two.prompted('Go on.')).toContain('There again');

    await follow(page, 'Take this rewind back');
    await follow(page, 'Timeline');
    await soon(() => page.getByText('Undone', { exact: true }).count()).toBe(4);
    await expectAccessible(page);
    await page.getByRole('link', { name: /^rewind/ }).click();
    await press(page, 'Preview undo');
    await press(page, 'Undo 3 items');
    await sees(page, 'This call was taken back');
    await follow(page, 'Timeline');
    await soon(() => page.locator('a.undone').allTextContents()).toEqual([expect.stringMatching(/^rewind/)]);
  });

  test("a shared service shows a prompt's text only while policy asks for it, and marks what is undone", async () => {
    const { admin, link, machine } = await team();
    const { here } = await machine('dev');
    const turn = async (prompt: string, command: string) => {
      await here.guard.prompted(prompt, 'session');
      await here.call(command);
      await here.guard.flush();
    };
    await turn('A private wish.', 'touch a');
    await admin.policy.set({ privacy: { prompts: true } });
    await turn('Read the policy.', 'touch b');
    await turn('A shared wish.', 'touch c');
    await here.guard.undo({ yes: true });
    await here.guard.flush();

    const page = await openTab(browser, await link());
    await sees(page, 'A shared wish.');
    expect(await page.locator('a.undone').allTextContents()).toEqual(['touch c']);
    expect(JSON.stringify(await admin.backups.timeline())).not.toContain('private wish');
    await page.locator('.prompt-text').last().click();
    await sees(page, 'The prompt stays on the machine');
    await sees(page, /^unregret rewind --to \w{16} --member dev$/);
    await soon(calls(page)).toEqual(['touch a']);
    await expectAccessible(page);
    await admin.policy.set({});
    expect(JSON.stringify(await admin.backups.timeline())).not.toContain('wish');
    expect((await admin.backups.timeline({ text: 'wish' })).items).toEqual([]);
  });

  test('the local sign-in names a token that works', async () => {
    const here = world();
    const page = await openTab(browser, (await startConsole(here)).url);
    const command = await page.getByText(/^unregret token create/).innerText();
    await expectAccessible(page);
    await page.getByLabel('Or paste its link, or a token').fill(here.unregret(command.split(' ').slice(1)).stdout);
    await press(page, 'Sign in');
    await sees(page, 'Backups on this machine');
    await follow(page, 'Policy');
  });
});
