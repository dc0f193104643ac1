import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { missing } from './programs.ts';
import { type World, world } from './world.ts';

/** The oldest and the newest Python that the probe supports, each with the libraries that it knows. */
export function pythonsWithLibraries(): [version: string, python: string][] {
  return ['3.8', '3.14'].flatMap((version): [string, string][] => {
    const python = path.resolve(import.meta.dirname, `../../.tools/watch/python${version}/bin/python`);
    if (!fs.existsSync(python)) missing(`Python ${version}`, 'bash scripts/services/watch.sh');
    return fs.existsSync(python) ? [[version, python]] : [];
  });
}

/** A world in which `python3` is this one, and finds modules in a folder that no rule reads. */
export function pythonWorld(python: string, settings: Record<string, unknown> = {}): World {
  const here = world({ local: true, watch: 'probes', snapshot: { seconds: 120 }, ...settings });
  fs.mkdirSync(`${here.root}/modules`);
  Object.assign(here.env, {
    PATH: `${path.dirname(python)}:${here.env.PATH}`,
    PYTHONPATH: `${here.root}/modules`,
    PYTHONDONTWRITEBYTECODE: '1',
    AWS_EC2_METADATA_DISABLED: 'true',
  });
  return here;
}

/** Writes a module, without the indentation of its first line, and returns the command that runs it. */
export function pythonModule(here: World, code: string, name = 'job'): string {
  const [, indent = ''] = /^\n( *)/.exec(code) ?? [];
  fs.writeFileSync(`${here.root}/modules/${name}.py`, code.replaceAll(`\n${indent}`, '\n'));
  return `python3 -m ${name}`;
}

/** Runs a command that must succeed and change the state, undoes it, and expects the state to be back. */
export async function expectUndone(here: World, command: string, state: () => unknown): Promise<void> {
  const before = await state();
  expect(await here.guard.run(command)).toMatchObject({ status: 0, stderr: '' });
  expect(await state()).not.toEqual(before);
  const { ok, items } = await here.guard.undo();
  expect(ok, JSON.stringify(items)).toBe(true);
  expect(await state()).toEqual(before);
}

/** What `show` says of the newest backup: the reasons of its steps of one kind, and its gaps but for the general one. */
export function newestBackup(here: World, kind: string): { reasons: string[]; gaps: string[] } {
  const [{ id }] = here.unregret(['list', '--all', '--json']).json();
  const { steps, gaps } = here.unregret(['show', id, '--json']).json();
  return {
    reasons: steps.filter((step) => step.kind === kind).map(({ reason }) => reason),
    gaps: gaps.map(({ message }) => message).filter((message) => !/no rule/.test(message)),
  };
}
