import { awk } from './awk.ts';
import { find } from './find.ts';
import { type Args, allMatch, always, atMost, each, only, type Reader, unless } from './reader.ts';
import { sed } from './sed.ts';

/** xxd's options are words with one dash, and its second operand is an output file. */
function xxd(args: Args): boolean {
  let operands = 0;
  for (let at = 0; at < args.length; at++) {
    const word = args[at];
    if (word === undefined) return false;
    if (/^-(c|cols|g|groupsize|l|len|n|name|o|s|seek)$/.test(word)) at++;
    else if (operands > 0 || !/^-([abCdeEipru]|ps|plain|[cgls]\d+)$/.test(word)) operands++;
  }
  return operands <= 1;
}

/** Programs that read files and filter text. Each is quick, and gives the same answer when asked twice. */
export const TEXT_READERS: Record<string, Reader> = {
  ...each(
    `: true false test [ echo expr seq factor numfmt pwd basename dirname readlink realpath ls dir vdir stat du cat tac
     rev head nl wc cut tr paste join comm cmp diff fold fmt pr expand unexpand column col colrm tsort look od hexdump
     hd strings grep egrep fgrep jq base32 basenc sum cksum md5 md5sum shasum sha1sum sha224sum sha256sum sha384sum
     sha512sum b2sum namei pathchk getfacl getfattr lsattr which whereis whoami id groups logname uname arch nproc
     printenv zcat gzcat zgrep zegrep zfgrep zdiff zcmp bzgrep xzgrep zipinfo zipgrep tail`,
    always,
  ),
  ...each('awk gawk mawk nawk', awk),
  find,
  sed,
  xxd,
  printf: (args) => args.length > 0 && allMatch(args.slice(0, 1), /^(?!-v)/),
  sort: unless('-o --output --compress-program', 'ktST'),
  uniq: only(
    `-cdDiuz0123456789 -fsw= --count --repeated --all-repeated --ignore-case --unique --zero-terminated --group
     --skip-fields= --skip-chars= --check-chars=`,
    atMost(1),
  ),
  base64: unless('-o --output'),
  iconv: unless('-o --output', 'ft'),
  file: unless('-C --compile', 'efFmP'),
  tree: unless('-o -R'),
  sdiff: unless('-o --output --diff-program'),
  diff3: unless('--diff-program'),
  rg: unless('--pre --hostname-bin', 'efgtTABCmMjEr'),
  ag: unless('--pager'),
  ...each('fd fdfind', unless('-x -X --exec --exec-batch', 'edtES')),
  yq: unless('-i -s --inplace --in-place --split-exp --split-exp-file'),
};
