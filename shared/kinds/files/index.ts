import { firstFew } from '../../lists.ts';
import { each, only } from '../../shell/rules/reader.ts';
import type { Kind } from '../kind.ts';
import { files as commands } from './commands.ts';
import { ARCHIVE_READERS } from './readers/archives.ts';
import { awk } from './readers/awk.ts';
import { sed } from './readers/sed.ts';
import { fileRules } from './rules/index.ts';
import { standingSteps } from './standing.ts';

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
};
