import { each, only } from '../../shell/rules/reader.ts';
import type { Kind } from '../kind.ts';
import { files as commands } from './commands.ts';
import { ARCHIVE_READERS } from './readers/archives.ts';
import { awk } from './readers/awk.ts';
import { sed } from './readers/sed.ts';
import { fileRules } from './rules/index.ts';

export const files: Kind = {
  rules: fileRules,
  commands: [commands],
  readers: {
    local: { ...ARCHIVE_READERS, ...each('awk gawk mawk nawk', awk), sed },
    other: { xattr: only('-l -p -r -s -v -x') },
  },
};
