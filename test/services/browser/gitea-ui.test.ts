import fs from 'node:fs';
import type { Browser } from 'playwright-core';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { connect, hooked } from '../../sdk/integrations/mcp/client.ts';
import { CHROMIUM_FLAGS, chromium, launchChromium } from '../../support/chromium.ts';
import { type Gitea, gitea, startGitea } from '../../support/gitea.ts';
import { needs } from '../../support/programs.ts';
import { runHere } from '../../support/served.ts';
import { world as newWorld, type World } from '../../support/world.ts';

const playwrightMcp = needs('playwright-mcp', 'bash scripts/services/browser.sh');
const BODY = 'Steps:\r\n\r\n1. `a\\b` \u00e9';
const CONFIRM = '.ui.modal.active .ok.button';

describe.skipIf(!gitea || !chromium)("Gitea's web UI", () => {
  let server: Gitea;
  beforeAll(async () => {
    server = await startGitea();
    return server.stop;
  });

  /** A private repository whose first issue has a label, a milestone, a comment and an attachment. */
  async function start() {
    const world = newWorld({ local: true, deadlineSeconds: 120 });
    Object.assign(world.env, { GITEA_URL: `${server.url}/`, GITEA_TOKEN: server.token });
    const name = await server.repository();
    const api = (method: string, path: string, body?: object) => server.api(method, `/repos/${name}${path}`, body);
    const label = await api('POST', '/labels', { name: 'bug', color: '#ff0000', description: 'Broken' });
    const milestone = await api('POST', '/milestones', { title: 'v1' });
    await api('POST', '/issues', { title: 'Crash', body: BODY, labels: [label.id], milestone: milestone.id });
    await api('POST', '/issues/1/comments', { body: 'Seen here too' });
    await server.attach(`/repos/${name}/issues/1`, 'log.txt', 'the log');
    const issues = async () =>
      Promise.all(
        (await api('GET', '/issues?state=all')).map(
          async ({ number, title, body, state, labels, milestone, assets }) => ({
            ...{ title, body, state, labels: labels.map(({ name }) => name), milestone: milestone?.title },
            assets: assets.map(({ name, size }) => [name, size]),
            comments: (await api('GET', `/issues/${number}/comments`)).map(({ body }) => body),
          }),
        ),
      );
    return { world, name, home: `${server.url}/${name}`, api, issues, before: await issues() };
  }

  const backups = async (world: World) => (await runHere(world, ['list', '--json'])).json();

  /** Undoes the newest change with the built command. */
  function undo(world: World) {
    const { status, json, stderr } = world.unregret(['undo', '--yes', '--json']);
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
    return [...new Set(json().items.map((item) => item.status))].sort();
  }

  describe('driven by Playwright', () => {
    let browser: Browser;
    beforeAll(async () => {
      browser = await launchChromium();
      return () => browser.close();
    });

    async function signIn(world: World) {
      const context = await browser.newContext();
      onTestFinished(() => context.close());
      await world.guard.watch(context);
      const page = await context.newPage();
      await page.goto(`${server.url}/user/login`);
      await page.fill('#user_name', server.user);
      await page.fill('#password', server.password);
      await Promise.all([page.waitForURL(`${server.url}/`), page.press('#password', 'Enter')]);
      /** Clicks, and waits for the answer to the POST that this causes. */
      const submit = async (selector: string) => {
        const [response] = await Promise.all([
          page.waitForResponse((one) => one.request().method() === 'POST'),
          page.click(selector),
        ]);
        if (response.status() >= 400) throw new Error(await response.text());
        await world.guard.flush();
      };
      return { context, page, submit };
    }

    test('an edit and a deletion are undone once the browser has closed', async () => {
      const { world, name, home, issues, before } = await start();
      const { context, page, submit } = await signIn(world);
      const withCookie = await page.evaluate((url) => fetch(url).then(({ status }) => status), `/api/v1/repos/${name}`);
      expect(withCookie).toBe(404);

      await page.goto(`${home}/issues/1`);
      await page.click('#issue-title-edit-show');
      await page.fill('#issue-title-editor input', 'Renamed');
      await submit('#issue-title-editor .primary.button');
      expect(await issues()).toMatchObject([{ title: 'Renamed' }]);
      expect(undo(world)).toEqual(['exact']);
      expect(await issues()).toEqual(before);

      await page.goto(`${home}/issues/1`);
      await page.click('[data-modal="#sidebar-delete-issue"]');
      await submit('#sidebar-delete-issue .ok.button');
      await context.close();
      expect(await issues()).toEqual([]);
      expect((await backups(world))[0]).toMatchObject({ coverage: 'full', kinds: ['http', 'page'] });
      expect(undo(world)).toEqual(['recreated']);
      expect(await issues()).toEqual(before);
    });

    test('comments, labels and milestones are undone, and so is closing an issue', async () => {
      const { world, home, issues, before } = await start();
      const { page, submit } = await signIn(world);
      const undone = async () => {
        expect(await issues()).not.toEqual(before);
        expect(await world.guard.undo()).toMatchObject({ ok: true });
        expect(await issues()).toEqual(before);
      };

      await page.goto(`${home}/issues/1`);
      await page.click('.comment.first .context-dropdown');
      await page.click('.comment.first .edit-content');
      await page.fill('.comment.first textarea', 'Lost');
      await submit('.comment.first .edit-content-zone .primary.button');
      await undone();

      await page.goto(`${home}/issues/1`);
      await submit('#status-button');
      await undone();

      await page.goto(`${home}/issues/1`);
      page.once('dialog', (dialog) => dialog.accept());
      await page.click('[id^=issuecomment-].comment .context-dropdown');
      await submit('.delete-comment');
      await undone();

      await page.goto(`${home}/labels`);
      await page.click('.edit-label-button');
      await page.fill('#issue-label-edit-modal [name=title]', 'feature');
      await submit('#issue-label-edit-modal .primary.button');
      await undone();

      await page.goto(`${home}/milestones`);
      await page.click('[data-url*="/milestones/delete"]');
      await submit(CONFIRM);
      await undone();
    });

    test('a deleted repository comes back with its history and its issue', async () => {
      const { world, name, home, api, issues, before } = await start();
      const { commit } = await api('GET', '/branches/main');
      const { page, submit } = await signIn(world);
      await page.goto(`${home}/settings`);
      await page.click('[data-modal="#delete-repo-modal"]');
      await page.fill('#delete-repo-modal [name=repo_name]', name.split('/')[1]);
      await submit('#delete-repo-modal .red.button');
      await expect(issues()).rejects.toThrow('404');
      expect((await world.guard.undo()).ok).toBe(true);
      expect(await issues()).toEqual(before);
      expect(world.sh(`git ls-remote ${home.replace('//', `//${server.user}:${server.token}@`)} main`)).toContain(
        commit.id,
      );
    });
  });

  describe.skipIf(!playwrightMcp)('driven through the wrapped MCP server', () => {
    async function signIn(world: World, browser = {}) {
      const config = `${world.root}/playwright.json`;
      const launchOptions = { executablePath: chromium, args: CHROMIUM_FLAGS };
      fs.writeFileSync(config, JSON.stringify({ browser: { browserName: 'chromium', launchOptions, ...browser } }));
      const flags = ['--headless', '--isolated', '--no-sandbox', '--config', config, '--timeout-action', '60000'];
      const command = [playwrightMcp, ...flags, '--output-dir', `${world.root}/output`];
      const link = await connect(world, ['wrap', '--name', 'web', '--', ...command]);
      await link.call('browser_navigate', { url: `${server.url}/user/login` });
      await link.call('browser_type', { target: '#user_name', text: server.user });
      await link.call('browser_type', { target: '#password', text: server.password, submit: true });
      await link.call('browser_wait_for', { text: 'Milestones' });
      return link;
    }

    test("an edit and a deletion are undone once it has ended, and are in the hook's session", async () => {
      const { world, home, api, issues, before } = await start();
      const { client, call } = await signIn(world);
      await call('browser_navigate', { url: `${home}/issues/1` });
      await call('browser_click', { target: '#issue-title-edit-show' });
      await call('browser_type', { target: '#issue-title-editor input', text: 'Renamed' });
      const save = { target: '#issue-title-editor .primary.button' };
      await hooked(world, 'mcp__web__browser_click', save, (meta) => call('browser_click', save, meta), 'hooked');
      await call('browser_navigate', { url: `${home}/labels` });
      await call('browser_click', { target: '[data-url*="/labels/delete"]' });
      await call('browser_click', { target: CONFIRM });
      await client.close();
      expect([await issues(), await api('GET', '/labels')]).toMatchObject([[{ title: 'Renamed', labels: [] }], []]);

      expect(await backups(world)).toMatchObject([{ coverage: 'full' }, { coverage: 'full', session: 'hooked' }]);
      expect(undo(world)).toContain('recreated');
      expect(undo(world)).toEqual(['exact']);
      expect(await issues()).toEqual(before);
      expect(await api('GET', '/labels')).toMatchObject([{ name: 'bug', color: 'ff0000', description: 'Broken' }]);
    });

    test("with no token a deletion is stopped and the agent is told, and the user's own init page still runs", async () => {
      const { world, home, issues, before } = await start();
      delete world.env.GITEA_TOKEN;
      const own = `${world.root}/own.cjs`;
      fs.writeFileSync(own, `exports.default = () => require('node:fs').writeFileSync(__filename + '.ran', '');`);
      const { call, attempt } = await signIn(world, { initPage: ['own.cjs'] });
      await call('browser_navigate', { url: `${home}/issues/1` });
      await call('browser_click', { target: '[data-modal="#sidebar-delete-issue"]' });
      const answer = await attempt('browser_click', { target: '#sidebar-delete-issue .ok.button' });
      expect(answer).toEqual({ isError: true, text: expect.stringContaining('GITEA_TOKEN') });
      expect(await issues()).toEqual(before);
      expect(fs.existsSync(`${own}.ran`)).toBe(true);
    });
  });
});
