import type { Kind } from '../kind.ts';
import { vaultKv as commands } from './commands.ts';
import { footprint } from './footprint.ts';
import { vault as rule } from './rules.ts';

export const vaultKv: Kind = { rules: [rule], footprints: { 'vault-kv': footprint }, commands: [commands] };
