import path from 'node:path';
import { RandomId } from '../../shared/protocol/ids.ts';
import { listFolder } from '../system/own-files.ts';
import type { LocalVault } from './local-vault.ts';
import { Spool } from './spool/spool.ts';

/** A warning if backups wait in another vault's spool on this machine, which this vault's token cannot upload. */
export function strayBackups({ spool: own }: LocalVault): string | undefined {
  const root = path.dirname(own.folder);
  const waiting = listFolder(root)
    .filter((name) => RandomId.safeParse(name).success)
    .map((name) => new Spool(path.join(root, name)))
    .filter((spool) => spool.folder !== own.folder && (spool.holding || spool.pending().length > 0));
  if (waiting.length === 0) return undefined;
  return (
    `Backups made for another member, role or service still wait in ${waiting.map(({ folder }) => folder).join(', ')}. ` +
    'Do not delete that. Run `unregret flush` with UNREGRET_URL and a UNREGRET_TOKEN of that member and role.'
  );
}
