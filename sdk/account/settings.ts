import path from 'node:path';
import { applyEdits, modify, parse as parseJsonc } from 'jsonc-parser';
import * as z from 'zod';
import { ModeName, Preference } from '../../shared/protocol/model.ts';
import { Privacy } from '../../shared/protocol/policy.ts';
import type { Env } from '../doors/door.ts';
import { makePrivateFolder, writeWhole } from './disk.ts';
import { ownFolder } from './home.ts';
import { parseUserJson, readUserText, spelledAs } from './user-file.ts';

const PROJECT_FILE = '.unregret.json';

/** What a user or a project may ask for on top of the organisation's policy. None of it can loosen that policy. */
const Additions = z.strictObject({
  protect: z.array(z.string().min(1)).default([]),
  /** Variables whose databases join the standing set although they are on another machine. */
  databases: z.array(z.string().min(1)).default([]),
  neverCapture: Privacy.shape.neverCapture,
  planning: z.enum(['full', 'redacted', 'local']).optional(),
  onGap: z.enum(['warn', 'ask', 'deny']).optional(),
  // Any mode but `full` counts only where the policy's `backups.overrides` says so.
  mode: ModeName.optional(),
  preference: Preference.optional(),
});
export type Additions = z.infer<typeof Additions>;

export const ProjectSettings = Additions.extend({ project: z.string().min(1).max(200).optional() });
export type ProjectSettings = z.infer<typeof ProjectSettings>;

export const ServiceUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });

export const Settings = Additions.extend({
  local: z.boolean().optional(),
  url: ServiceUrl.optional(),
  token: z.string().trim().min(1).optional(),
  rewrite: z.boolean().default(false),
  // Installed hooks time out at 600 s, and most harnesses then run the call.
  deadlineSeconds: z.number().positive().max(540).default(240),
  spoolMegabytes: z.number().positive().default(20_480),
  snapshot: z
    .strictObject({
      seconds: z.number().positive().default(10),
      megabytes: z.number().positive().default(2048),
      fileMegabytes: z.number().positive().default(512),
    })
    .prefault({}),
});
export type Settings = z.infer<typeof Settings>;

export const MEGABYTE = 1 << 20;

export function settingsFile(env: Env): string {
  return path.join(ownFolder(env), 'config.json');
}

export function readSettings(env: Env): Settings {
  const file = settingsFile(env);
  return parseUserJson(Settings, readUserText(file) ?? '', file);
}

export function readProjectSettings(workspace: string): ProjectSettings {
  const file = path.join(workspace, PROJECT_FILE);
  return parseUserJson(ProjectSettings, readUserText(file) ?? '', file);
}

/** Sets dotted names, or removes those given as `undefined`. Comments stay, and nothing invalid is ever written. */
export function changeSettings(env: Env, changes: Record<string, unknown>): void {
  const file = settingsFile(env);
  const written = readUserText(file);
  let text = written?.trim() ? written : '{}\n';
  for (const [name, value] of Object.entries(changes)) {
    const keys = asWritten(name.split('.'), parseJsonc(text));
    const formattingOptions = { insertSpaces: true, tabSize: 2 };
    if (value !== undefined || valueAt(keys, parseJsonc(text)) !== undefined) {
      text = applyEdits(text, modify(text, keys, value, { formattingOptions }));
    }
  }
  parseUserJson(Settings, text, `the new ${file}`);
  makePrivateFolder(path.dirname(file));
  writeWhole(file, text);
}

export function valueAt(keys: string[], root: unknown): unknown {
  return keys.reduce((value, key) => Object.getOwnPropertyDescriptor(value ?? {}, key)?.value, root);
}

export function asWritten(keys: string[], root: unknown): string[] {
  const written: string[] = [];
  for (const key of keys) written.push(spelledAs(key, Object.keys(valueAt(written, root) ?? {})));
  return written;
}
