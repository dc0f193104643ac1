import fs from 'node:fs';
import type { Browser } from 'playwright-core';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { chromium, launchChromium } from '../../../support/chromium.ts';
import { runHere } from '../../../support/served.ts';
import { startSite } from '../../../support/site.ts';
import { world as newWorld } from '../../../support/world.ts';

describe.skipIf(!chromium)('guard.watch', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
    return () => browser.close();
  });

  async function start(settings = {}) {
    const world = newWorld({ local: true, deadlineSeconds: 60, ...settings });
    const [site, context] = [await startSite(), await browser.newContext()];
    onTestFinished(() => context.close());
    const page = await context.newPage();
    await page.goto(site.url);
    const protections = [];
    await world.guard.watch(context, { onProtected: (protection) => protections.push(protection) });
    const send = (method: string, url: string, body?: string) =>
      page.evaluate(
        ([method, url, body]) => fetch(url, { method, body }).then(({ status }) => status),
        [method, url, body],
      );
    return { world, site, context, page, protections, send };
  }

  test("a form is held until its page and its fields' original values are saved, without its password", async () => {
    const { world, site, page, protections } = await start();
    const savedOnArrival = [];
    site.heard = () => savedOnArrival.push(protections.length);
    await page.fill('[name=name]', 'Bob');
    await page.fill('[name=bio]', 'Typed over');
    await page.fill('[name=secret]', 'hunter2-typed');
    await page.uncheck('[name=public]');
    await Promise.all([page.waitForURL('**/?saved'), page.click('button')]);
    expect(site.received).toEqual(['POST /profile name=Bob&secret=hunter2-typed&bio=Typed+over']);
    expect(savedOnArrival).toEqual([1]);
    expect(protections).toMatchObject([{ coverage: 'partial', gaps: [{ code: 'opaque' }] }]);

    await world.guard.flush();
    expect((await runHere(world, ['diff', protections[0].id])).stdout).toContain('"original": "Ada"');
    expect((await world.guard.undo()).items).toMatchObject([{ kind: 'page', status: 'manual' }]);
    const out = `${world.root}/out`;
    await runHere(world, ['export', protections[0].id, out]);
    expect(JSON.parse(fs.readFileSync(`${out}/page-0/0.bin`, 'utf8'))).toMatchObject([
      { name: 'name', original: 'Ada', now: 'Bob' },
      { name: 'bio', original: 'Filled by a script', now: 'Typed over' },
      { name: 'public', original: true, now: false },
    ]);
    expect(fs.readFileSync(`${out}/page-0/payload/0.bin`, 'utf8')).toContain('<title>Profile</title>');
    expect(world.try(`grep -r hunter2 ${out}`).stdout).toBe('');
  });

  test("a script's PUT is undone with the page's own cookie after the browser has closed, and that is never shown", async () => {
    const { world, site, context, protections, send } = await start();
    expect(await send('PUT', '/api/note', '{"text":"lost"}')).toBe(200);
    await context.close();
    expect(site.note).toEqual({ text: 'lost' });
    expect((await world.guard.undo()).items).toMatchObject([{ kind: 'http', status: 'exact' }]);
    expect(site.note).toEqual({ text: 'first' });
    const { stdout } = await runHere(world, ['show', protections[0].id, '--json']);
    expect(stdout).toContain('/api/note');
    expect(stdout).not.toContain('cookie-of-the-page');
  });

  test('reads and beacons get no backup, and a request that the server refuses is no change', async () => {
    const { world, page, protections, send } = await start();
    await send('GET', '/api/note');
    await Promise.all([page.waitForResponse('**/beacon'), page.evaluate(() => navigator.sendBeacon('/beacon'))]);
    expect(protections).toEqual([]);
    expect(await send('POST', '/refuses')).toBe(422);
    await world.guard.flush();
    expect([protections.length, (await runHere(world, ['list', '--json'])).json()]).toEqual([1, []]);
  });

  test('a search and a GraphQL query are backed up, and only a mutation is listed as a change', async () => {
    const { world, page, protections, send } = await start();
    await send('POST', '/api/search', 'q=a');
    for (const query of ['query { notes { id } }', 'mutation { clear }']) {
      const options = {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ query }),
      };
      await page.evaluate((given) => fetch('/graphql', given).then(() => {}), options);
    }
    await world.guard.flush();
    const listed = (await runHere(world, ['list', '--json'])).json();
    expect([protections.length, listed.map(({ id }) => id)]).toEqual([3, [protections[2].id]]);
  });

  test('a deletion that cannot be saved never leaves, until the guard is closed', async () => {
    const { world, site, context, send } = await start();
    await context.addCookies([{ name: 'i_like_gitea', value: '1', url: site.url }]);
    expect(await send('POST', '/ada/app/labels/delete?id=1')).toBe(403);
    expect(site.received).toEqual([]);
    await world.guard.close();
    expect(await send('POST', '/ada/app/labels/delete?id=1')).toBe(200);
  });

  test('nothing is saved of a host that policy never captures', async () => {
    const { protections, send } = await start({ neverCapture: { hosts: ['127.0.0.1'] } });
    expect(await send('PUT', '/api/note', '{}')).toBe(200);
    expect(protections).toMatchObject([{ coverage: 'none' }]);
    expect(protections[0].gaps.map(({ code }) => code)).toEqual(['opaque', 'excluded', 'excluded']);
  });
});
