import path from 'node:path';
import { applyEdits, modify, parse as parseJsonc } from 'jsonc-parser';
import * as z from 'zod';
import { InvalidInput } from '../../../shared/protocol/parse.ts';
import type { Env } from '../doors/door.ts';
import { ownFolder } from '../home.ts';
import { makePrivateFolder, writeWhole } from '../own-files.ts';
import { Additions } from './additions.ts';
import { type Faults, readSettingsFile } from './settings-file.ts';
import { readUserText, spelledAs, understandUserJson } from './user-file.ts';

export const PROJECT_FILE = '.unregret.json';

export const ProjectSettings = Additions.extend({ project: z.string().min(1).max(200).optional() });
export type ProjectSettings = z.infer<typeof ProjectSettings> & Faults;

export const ServiceUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });

export const Settings = Additions.extend({
  local: z.boolean().optional(),
  url: ServiceUrl.optional(),
  token: z.string().trim().min(1).optional(),
  watch: z.enum(['auto', 'kernel', 'probes', 'off']).default('auto'),
  rewrite: z.boolean().default(false),
  // Unset until the person has been asked.
  ownModel: z.boolean().optional(),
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
export type Settings = z.infer<typeof Settings> & Faults;

export const MEGABYTE = 1 << 20;

export function settingsFile(env: Env): string {
  return path.join(ownFolder(env), 'config.json');
}

export function readSettings(env: Env): Settings {
  return readSettingsFile(Settings, settingsFile(env), ownFolder(env));
}

export function readProjectSettings(workspace: string, env: Env): ProjectSettings {
  return readSettingsFile(ProjectSettings, path.join(workspace, PROJECT_FILE), ownFolder(env));
}

/**
 * Sets dotted names, or removes those given as `undefined`. Comments stay, and no fault is added. A file that is not
 * JSON is written anew from the settings in force, and its text is kept in the file whose name is returned.
 */
export function changeSettings(env: Env, changes: Record<string, unknown>): string | undefined {
  const file = settingsFile(env);
  const written = readUserText(file, false) ?? '';
  const { broken } = understandUserJson(Settings, written);
  const inForce = readSettings(env);
  let text = written.trim() ? written : '{}\n';
  if (broken || (!written.trim() && inForce.fault))
    text = `${JSON.stringify({ ...inForce, fault: undefined }, null, 2)}\n`;
  const known = understandUserJson(Settings, text).faults;
  for (const [name, value] of Object.entries(changes)) {
    const alone = understandUserJson(Settings, withValue('{}', name, value)).faults;
    text = withValue(text, name, value);
    const [added] = [...alone, ...understandUserJson(Settings, text).faults.filter((fault) => !known.includes(fault))];
    if (added) throw new InvalidInput(`${file} was not changed: ${added}`);
  }
  makePrivateFolder(path.dirname(file));
  const aside = broken ? `${file}.broken` : undefined;
  if (aside) writeWhole(aside, written);
  writeWhole(file, text);
  // Refresh the copy of the last good settings, so it doesn't keep a token that was just removed.
  readSettings(env);
  return aside;
}

function withValue(text: string, name: string, value: unknown): string {
  const root = parseJsonc(text);
  const keys = asWritten(name.split('.'), root);
  if (value === undefined && valueAt(keys, root) === undefined) return text;
  const formattingOptions = { insertSpaces: true, tabSize: 2 };
  // Replace a non-object value where a group of settings belongs.
  const group = valueAt(keys.slice(0, 1), root);
  const isInTheWay =
    keys.length > 1 && group !== undefined && Object.prototype.toString.call(group) !== '[object Object]';
  const cleared = isInTheWay ? applyEdits(text, modify(text, keys.slice(0, 1), {}, { formattingOptions })) : text;
  return applyEdits(cleared, modify(cleared, keys, value, { formattingOptions }));
}

export function valueAt(keys: string[], root: unknown): unknown {
  return keys.reduce((value, key) => Object.getOwnPropertyDescriptor(value ?? {}, key)?.value, root);
}

export function asWritten(keys: string[], root: unknown): string[] {
  const written: string[] = [];
  for (const key of keys) written.push(spelledAs(key, Object.keys(valueAt(written, root) ?? {})));
  return written;
}
