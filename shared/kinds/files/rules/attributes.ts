import { type Arg, isLiteral } from '../../../shell/arg.ts';
import { optionsOf } from '../../../shell/rules/arguments.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';

const COMMON = {
  recursive: '-R --recursive',
  linkItself: '-h --no-dereference',
  followsOperands: '-H',
  followsAll: '-L',
  reference: '--reference=',
  other: '-c -f -v -P --changes --silent --quiet --verbose --dereference --preserve-root --no-preserve-root',
};
const CHOWN = { ...COMMON, from: '-n -x --from=' };

/** `chmod -w file` has a mode where an option would be. */
function isDashedMode(arg: Arg): boolean {
  return isLiteral(arg) && /^-[rwxXstugo0-7][rwxXstugoa0-7,+=-]*$/.test(arg);
}

const chmod: Rule = {
  programs: ['chmod', 'gchmod'],
  apply(run) {
    const end = run.args.includes('--') ? run.args.indexOf('--') : run.args.length;
    const args = run.args.filter((arg, index) => index > end || !isDashedMode(arg));
    const options = optionsOf(run, COMMON, args);
    const recursive = options.has('recursive');
    if (recursive && options.has('followsAll')) leavesTheTree(run);
    if (/^[+=]a/.test(String(options.operands[0]))) run.opaque('chmod changes an access control list');
    const paths = options.operands.slice(options.has('reference') || args.length < run.args.length ? 0 : 1);
    for (const path of paths) run.change(path, { metadata: true, recursive, follow: !options.has('linkItself') });
  },
};

const chown: Rule = {
  programs: ['chown', 'chgrp', 'gchown', 'gchgrp'],
  apply(run) {
    const options = optionsOf(run, CHOWN);
    const recursive = options.has('recursive');
    const traverses = recursive && (options.has('followsAll') || options.has('followsOperands'));
    if (traverses) leavesTheTree(run);
    const follow = recursive ? traverses : !options.has('linkItself');
    for (const path of options.operands.slice(options.has('reference') ? 0 : 1)) {
      run.change(path, { metadata: true, recursive, follow });
    }
  },
};

const SETFATTR = { linkItself: '-h --no-dereference', other: '-n= -v= -x= --name= --value= --remove= --raw' };

const setfattr: Rule = {
  programs: ['setfattr'],
  apply(run) {
    const options = optionsOf(run, SETFATTR);
    for (const path of options.operands) run.change(path, { metadata: true, follow: !options.has('linkItself') });
  },
};

const XATTR = { write: '-w', remove: '-d', recursive: '-r', linkItself: '-s', other: '-c -l -p -v -x' };

const xattr: Rule = {
  programs: ['xattr'],
  apply(run) {
    const options = optionsOf(run, XATTR, run.args, { stopAtOperand: true });
    const how = { metadata: true, recursive: options.has('recursive'), follow: !options.has('linkItself') };
    const before = options.has('write') ? 2 : options.has('remove') ? 1 : 0;
    for (const path of options.operands.slice(before)) run.change(path, how);
  },
};

const SETFACL = {
  recursive: '-R --recursive',
  followsAll: '-L --logical',
  dryRun: '--test',
  other: `-b -d -k -n -P -m= -M= -x= -X= --remove-all --default --remove-default --no-mask --mask --physical --modify=
    --modify-file= --remove= --remove-file= --set= --set-file=`,
};

const setfacl: Rule = {
  programs: ['setfacl'],
  apply(run) {
    const options = optionsOf(run, SETFACL);
    if (options.has('dryRun')) return;
    const recursive = options.has('recursive');
    if (recursive && options.has('followsAll')) leavesTheTree(run);
    for (const path of options.operands) {
      if (path === '-') run.opaque('setfacl reads the names of its files from standard input');
      else run.change(path, { metadata: true, recursive, follow: true });
    }
  },
};

function leavesTheTree(run: Invocation): void {
  run.opaque(`${run.program} follows symbolic links out of the folders that it names`);
}

export const attributeRules = [chmod, chown, setfattr, xattr, setfacl];
