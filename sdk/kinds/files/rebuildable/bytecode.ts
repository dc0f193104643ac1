import fs from 'node:fs';
import { grouped } from '../../../../shared/lists.ts';
import { baseName, child, namesIn, native, parent, physical } from '../../../system/disk/paths.ts';
import { quietly } from '../../../system/errors.ts';
import { sourceOfBytecode } from './caches.ts';

/**
 * Removes what Python compiled from the source files that an undo has removed. No backup holds it, and it would keep their
 * folder from going: Python would then still import that, as an empty package.
 */
export function removeBytecodeOf(removed: { key: string }[], batch: { key: string }[]): void {
  const gone = removed.flatMap(({ key }) => (key.endsWith('.py') && !fs.existsSync(native(key)) ? key : []));
  const items = new Set(gone.length > 0 ? batch.map(({ key }) => key) : []);
  for (const [folder, sources] of grouped(gone, parent)) {
    const [cache, names] = [child(folder, '__pycache__'), new Set(sources.map(baseName))];
    if (physical(cache) !== cache) continue;
    const compiled = quietly(() => namesIn(cache))?.filter((name) => names.has(sourceOfBytecode(name) ?? '')) ?? [];
    for (const path of compiled.map((name) => child(cache, name)))
      if (!items.has(path)) quietly(() => fs.unlinkSync(native(path)));
    if (compiled.length > 0 && !items.has(cache)) quietly(() => fs.rmdirSync(native(cache)));
  }
}
