import type { Rule } from '../../../shell/rules/rule.ts';
import { attributeRules } from './attributes.ts';
import { compressRules } from './compress.ts';
import { copyRules } from './copy.ts';
import { createRules } from './create.ts';
import { downloadRules } from './download.ts';
import { inPlaceRules } from './in-place.ts';
import { ln } from './link.ts';
import { mv } from './move.ts';
import { outputRules } from './output.ts';
import { patch } from './patch.ts';
import { removeRules } from './remove.ts';
import { windowsCopyRules } from './robocopy.ts';
import { rsync } from './rsync.ts';
import { scp } from './scp.ts';
import { sed } from './sed.ts';
import { sshKeygen } from './ssh-keygen.ts';
import { tar } from './tar.ts';
import { zipRules } from './zip.ts';

/** Commands whose purpose is to write. With no operands they name no path, but still don't count as read-only. */
const writers = [attributeRules, copyRules, createRules, ln, mv, removeRules, scp].flat().map(
  (rule): Rule => ({
    ...rule,
    apply(run) {
      rule.apply(run);
      run.change('');
    },
  }),
);

export const fileRules: readonly Rule[] = [
  writers,
  compressRules,
  downloadRules,
  inPlaceRules,
  outputRules,
  patch,
  rsync,
  sed,
  sshKeygen,
  tar,
  windowsCopyRules,
  zipRules,
].flat();
