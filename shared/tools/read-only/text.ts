import {
  type Args,
  allMatch,
  always,
  atMost,
  each,
  only,
  type Reader,
  type Readers,
  unless,
} from '../../shell/rules/reader.ts';
import { find } from './find.ts';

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

const SORT_WRITES = '-o --output --compress-program';
const SORT_VALUED = '-k= -t= -S= -T=';

const local: Record<string, Reader> = {
  ...each(
    `: true false test [ echo expr seq factor numfmt pwd basename dirname readlink realpath ls dir vdir stat du cat tac
     rev head nl wc cut tr paste join comm cmp diff fold fmt pr expand unexpand column col colrm tsort look od hexdump
     hd strings grep egrep fgrep jq base32 basenc sum cksum md5 md5sum shasum sha1sum sha224sum sha256sum sha384sum
     sha512sum b2sum namei pathchk getfacl getfattr lsattr which whereis whoami id groups logname uname arch nproc
     printenv zcat gzcat zgrep zegrep zfgrep zdiff zcmp bzgrep xzgrep zipinfo zipgrep`,
    always,
  ),
  find,
  xxd,
  printf: (args) => args.length > 0 && allMatch(args.slice(0, 1), /^(?!-v)/),
  tail: unless('-f -F --follow', '-n= -c='),
  sort: unless(`${SORT_WRITES} -R --random-sort --sort`, SORT_VALUED),
  uniq: only(
    `-c -d -D -i -u -z -0 -1 -2 -3 -4 -5 -6 -7 -8 -9 -f= -s= -w= --count --repeated --all-repeated --ignore-case
     --unique --zero-terminated --group --skip-fields= --skip-chars= --check-chars=`,
    atMost(1),
  ),
  base64: unless('-o --output'),
  iconv: unless('-o --output', '-f= -t='),
  file: unless('-C --compile', '-e= -f= -F= -m= -P='),
  tree: unless('-o -R'),
  sdiff: unless('-o --output --diff-program'),
  diff3: unless('--diff-program'),
  rg: unless('--pre --hostname-bin', '-e= -f= -g= -t= -T= -A= -B= -C= -m= -M= -j= -E= -r='),
  ag: unless('--pager'),
  ...each('fd fdfind', unless('-x -X --exec --exec-batch', '-e= -d= -t= -E= -S=')),
  yq: unless('-i -s --inplace --in-place --split-exp --split-exp-file'),
};

/** Programs that read files and filter text. */
export const TEXT_READERS: Readers = { local, other: { tail: always, sort: unless(SORT_WRITES, SORT_VALUED) } };
