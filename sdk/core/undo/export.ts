import fs from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { destinationOf } from '../../../shared/doors/hops.ts';
import { isOptionsValue, Redactor } from '../../../shared/privacy/redact.ts';
import type { StoredItem } from '../../kinds/driver.ts';
import { DRIVERS } from '../../kinds/registry.ts';
import { messageOf } from '../../system/errors.ts';
import { listFolder } from '../../system/own-files.ts';
import { copyFiles, makeDestination } from './copy.ts';
import { summarise, type UndoItem } from './report.ts';
import type { StoredBackup } from './stored.ts';

/**
 * Writes a backup as plain files: `backup.json`, this machine's files under `files/`, another machine's under
 * `files-HOST/`, and for each other step a folder with its driver's dump, or else `items.jsonl` and the content
 * that it names.
 */
export async function exportBackup(backup: StoredBackup, folder: string): Promise<UndoItem[]> {
  if (listFolder(folder).length > 0) throw new Error(`${folder} is not empty. Name a new folder to export into.`);
  const { steps, gaps } = await backup.manifest();
  makeDestination(folder, 0o700);
  const about = { ...summarise(backup), gaps, steps: steps.map(({ step }) => step) };
  fs.writeFileSync(path.join(folder, 'backup.json'), `${JSON.stringify(about, masking(), 2)}\n`);

  const items = new Map<string, UndoItem>();
  for (const [index, { step, capture }] of steps.entries()) {
    if (capture === undefined) continue;
    const hosts = (step.door ?? []).flatMap((hop) => destinationOf(hop) ?? []);
    const name = [step.kind, ...(step.kind === 'files' ? hosts : [index])].join('-');
    const into = path.join(folder, name.replace(/[^\w.@-]/g, '_'));
    const driver = Object.hasOwn(DRIVERS, step.kind) ? await DRIVERS[step.kind]?.() : undefined;
    const dump = driver?.dump;
    const written = dump
      ? [
          await writeDump(
            backup,
            step.kind,
            dump.write(capture.scope, () => backup.items(capture.items)),
            `${into}/${dump.name}`,
          ),
        ]
      : step.kind === 'files'
        ? await copyFiles(backup, backup.entries(capture.items), into, (key) => key)
        : [
            ...(await writeItems(backup, step.kind, backup.items(capture.items), into, driver?.exportName)),
            ...(capture.payload
              ? await writeItems(backup, step.kind, backup.items(capture.payload), `${into}/payload`)
              : []),
          ];
    // Two steps may hold the same file.
    for (const item of written) if (!items.has(item.label)) items.set(item.label, item);
  }
  return [...items.values()];
}

/** For `JSON.stringify`: a secret that was written in the call stays inside the encrypted backup. */
export function masking(): (key: string, value: unknown) => unknown {
  const redactor = new Redactor();
  /** The secrets of the step that is being written. Its plain commands spell them in ways that no pattern knows. */
  let spelled: string[] = [];
  return (key, value) => {
    if (key === 'credentials' && typeof value === 'object') return '***';
    if (Array.isArray(value)) return value.map((item, at) => (isOptionsValue(value[at - 1], item) ? '***' : item));
    if (typeof value === 'object' && value !== null && 'target' in value) spelled = secretsIn(value.target);
    if (typeof value !== 'string') return value;
    const text = key === 'password' ? '***' : redactor.mask(value);
    return ['command', 'restore', 'list', 'revert'].includes(key)
      ? spelled.reduce((all, one) => all.replaceAll(one, '***'), text)
      : text;
  };
}

/** The passwords and credentials in a target, in the pieces that a shell's quoting leaves whole. */
function secretsIn(value: unknown, isSecret = false): string[] {
  if (typeof value === 'string') return isSecret ? (value.replace(/^\w+ /, '').match(/[^']{4,}/g) ?? []) : [];
  return Object.entries(value ?? {}).flatMap(([key, inner]) =>
    secretsIn(
      inner,
      key === 'password' || (key === 'value' && 'as' in Object(value)) || (isSecret && Array.isArray(value)),
    ),
  );
}

async function writeDump(
  backup: StoredBackup,
  kind: string,
  text: AsyncIterable<string>,
  file: string,
): Promise<UndoItem> {
  const item: UndoItem = { backup: backup.id, kind, key: '', label: file, action: 'restore', status: 'exact' };
  fs.mkdirSync(path.dirname(file), { recursive: true });
  try {
    await pipeline(text, fs.createWriteStream(file));
    return item;
  } catch (error) {
    fs.rmSync(file, { force: true });
    return { ...item, status: 'failed', note: messageOf(error) };
  }
}

async function writeItems(
  backup: StoredBackup,
  kind: string,
  stored: AsyncIterable<StoredItem>,
  folder: string,
  nameOf?: (key: string) => string,
): Promise<UndoItem[]> {
  fs.mkdirSync(folder, { recursive: true });
  const items: UndoItem[] = [];
  for await (const { key, meta, content } of stored) {
    const file = content && (nameOf?.(key) ?? `${items.length}.bin`);
    const item: UndoItem = {
      backup: backup.id,
      kind,
      key,
      label: `${folder}: ${key}`,
      action: 'restore',
      status: 'exact',
    };
    items.push(item);
    try {
      if (file) fs.mkdirSync(path.dirname(`${folder}/${file}`), { recursive: true });
      if (content) await pipeline(content.open(), fs.createWriteStream(`${folder}/${file}`));
      fs.appendFileSync(`${folder}/items.jsonl`, `${JSON.stringify({ key, meta, file })}\n`);
    } catch (error) {
      if (file) fs.rmSync(`${folder}/${file}`, { force: true });
      Object.assign(item, { status: 'failed', note: messageOf(error) });
    }
  }
  return items;
}
