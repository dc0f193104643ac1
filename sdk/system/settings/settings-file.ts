import fs from 'node:fs';
import path from 'node:path';
import type * as z from 'zod';
import { messageOf } from '../errors.ts';
import { readDisposable, writeDisposable } from '../own-files.ts';
import { hashOf } from '../primitives.ts';
import { type Additions, strictest } from './additions.ts';
import { restrictionsIn } from './restrictions.ts';
import { readUserText, type Understood, understandUserJson } from './user-file.ts';

const MOST_FAULTS_NAMED = 5;
/** The strictest fallback for an invalid value, where a guess could loosen something. */
const STRICTEST: Record<string, string> = { planning: 'local', onGap: 'deny', mode: 'full' };

export interface Faults {
  /** What could not be understood in the file, as a message for the person. */
  fault?: string;
}

type Values = Additions & Record<string, unknown>;

/**
 * Reads what is valid in a settings file. The rest falls back to a copy of its last good settings, kept in unregret's
 * own folder. Throws only if the file cannot be read at all and has no such copy.
 */
export function readSettingsFile<Schema extends z.ZodObject>(
  schema: Schema,
  file: string,
  ownFolder: string,
): z.output<Schema> & Faults {
  const copy = path.join(ownFolder, `settings-${hashOf(file).slice(0, 16)}.json`);
  const stored = readDisposable<object>(copy);
  const last = stored && (schema.safeParse(stored).data as Values | undefined);
  const withFault = (settings: object, faults: string[]): z.output<Schema> & Faults => {
    const more = faults.length > MOST_FAULTS_NAMED ? [`and ${faults.length - MOST_FAULTS_NAMED} more`] : [];
    const named = [...faults.slice(0, MOST_FAULTS_NAMED), ...more].join('; ');
    return { ...(settings as z.output<Schema>), fault: `${file} was not fully read: ${named}. Mend the file.` };
  };

  let text: string | undefined;
  try {
    text = readUserText(file, false);
  } catch (error) {
    if (!last) throw error;
    return withFault(last, [messageOf(error)]);
  }
  if (text === undefined) {
    if (stored) fs.rmSync(copy, { force: true });
    return schema.parse({});
  }
  // Treat an empty file as a failed write. An intentionally empty configuration is `{}`.
  if (text.trim() === '' && last && JSON.stringify(last) !== JSON.stringify(schema.parse({})))
    return withFault(last, ['it is empty']);
  const understood = understandUserJson(schema, text);
  const { value, faults, broken, wrong } = understood;
  const settings =
    faults.length > 0 ? mended(understood as Understood<Values>, last, text, Object.keys(schema.shape)) : value;
  const isGood = !broken && wrong.length === 0;
  if (isGood && JSON.stringify(settings) !== JSON.stringify(stored)) writeDisposable(copy, settings);
  return faults.length > 0 ? withFault(settings, faults) : value;
}

function mended(
  { value, broken, wrong }: Understood<Values>,
  last: Values | undefined,
  text: string,
  names: string[],
): Values {
  const settings = { ...(broken && last ? last : value) };
  for (const name of broken && last ? [] : wrong) settings[name] = STRICTEST[name] ?? last?.[name] ?? value[name];
  // A token only ever goes to the URL that it was saved with, so these three come from one place.
  const connection = ['url', 'token', 'local'];
  const isUnusable = connection.some((name) => wrong.includes(name)) || !(value.url || value.local);
  if (last && isUnusable)
    for (const name of connection.filter((one) => names.includes(one))) settings[name] = last[name];
  for (const list of ['protect', 'databases'] as const)
    settings[list] = [...new Set([...settings[list], ...value[list]])];
  return { ...settings, ...strictest(strictest(settings, value), restrictionsIn(text, names)) };
}
