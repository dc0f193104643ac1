import type { Kind } from '../kind.ts';
import { packages as commands } from './commands.ts';
import { footprint } from './footprint.ts';
import { readers } from './readers.ts';
import { packageRules } from './rules/index.ts';

export const packages: Kind = {
  rules: packageRules,
  readers,
  footprints: { packages: footprint },
  commands: [commands],
  // A package's own scripts have other names, and are watched.
  writersOf: ({ kind, target }) =>
    kind === 'packages' && (target as { manager?: string }).manager === 'apt' ? /^(?:apt|dpkg)/ : undefined,
  pathsOf({ kind, target }) {
    const { programs = [], folder, prefix } = target as { programs?: string[]; folder?: string; prefix?: string };
    const place = kind === 'packages' ? (programs[0] ?? folder ?? prefix) : undefined;
    return place?.startsWith('/') ? [place] : undefined;
  },
};
