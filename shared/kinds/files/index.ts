import { firstFew } from '../../lists.ts';
import { each, only } from '../../shell/rules/reader.ts';
import type { Kind } from '../kind.ts';
import { files as commands } from './commands.ts';
import { ARCHIVE_READERS } from './readers/archives.ts';
import { awk } from './readers/awk.ts';
import { sed } from './readers/sed.ts';
import { fileRules } from './rules/index.ts';
import { standingSteps } from './standing.ts';
import { FilesTarget } from './target.ts';

export const files: Kind = {
  rules: fileRules,
  commands: [commands],
  readers: {
    local: { ...ARCHIVE_READERS, ...each('awk gawk mawk nawk', awk), sed },
    other: { xattr: only('-l -p -r -s -v -x') },
  },
  gathered: ({ files }) =>
    [...files.values()].map(({ door, paths, causes }) => ({
      kind: 'files',
      target: { paths: [...paths.values()] },
      tier: 2,
      reason: `${firstFew([...causes], ', ')} may change these paths`,
      ...(door.length > 0 && { door: [...door] }),
    })),
  precautions: standingSteps,
  bounded: {
    kind: 'files',
    refuse({ target, door }, bounds) {
      const paths = FilesTarget.safeParse(target).data?.paths;
      if (!paths || paths.some(({ path, glob }) => glob || !path.startsWith('/')))
        return 'it is no plain list of paths';
      // Credentials beyond a door have other names than the usual ones, so the call must name the path itself.
      if (door?.length && !paths.every(({ path }) => bounds.names(path)))
        return 'it reads a path beyond a door that the call does not name';
      return paths.map(({ path }) => bounds.refusePath(path, true)).find(Boolean);
    },
  },
};
