import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import axe from 'axe-core';
import type { Browser, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { CLI, type World } from '../../support/world.ts';

/** A tab in a fresh profile. The test fails if a page throws, breaks its policy, opens an alert or asks another host. */
export async function openTab(browser: Browser, url: string): Promise<Page> {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, timezoneId: 'UTC' });
  context.setDefaultTimeout(45_000);
  const faults: string[] = [];
  context.on('weberror', (error) => faults.push(error.error().message));
  context.on('dialog', (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  context.on('console', (line) => /Content Security|Trusted/i.test(line.text()) && faults.push(line.text()));
  context.on(
    'request',
    (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()),
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

export const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
export const follow = (page: Page, name: string) => page.getByRole('link', { name, exact: true }).first().click();
export const sees = (page: Page, text: string | RegExp) => page.getByText(text).first().waitFor();
export const calls = (page: Page) => () => page.locator('a.call').allTextContents();
export const soon = (read) => expect.poll(read, { timeout: 45_000 });

/** All of axe's default rules in the light theme, and contrast again in the dark one. */
export async function expectAccessible(page: Page): Promise<void> {
  if (!(await page.evaluate('Boolean(window.axe)'))) await page.evaluate(axe.source);
  for (const [colorScheme, rules] of [
    ['dark', { runOnly: ['color-contrast', 'link-in-text-block'] }],
    ['light', {}],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    const options = JSON.stringify({ ...rules, preload: false, resultTypes: ['violations'] });
    const { violations, passes } = await page.evaluate<axe.AxeResults>(`axe.run(${options})`);
    expect(passes.length).toBeGreaterThan(0);
    expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`))).toEqual([]);
  }
}

/** Starts the built `unregret console` in local mode, and gives what it prints. */
export async function startConsole({ cwd, env }: World) {
  const child = spawn(process.execPath, [CLI, 'console', '--json'], { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const stop = async () => {
    child.kill('SIGINT');
    return (await exited)[0];
  };
  onTestFinished(async () => void (await stop()));
  const [line] = await once(createInterface(child.stdout), 'line');
  return { ...(JSON.parse(line) as { url: string; link: string }), stop };
}
