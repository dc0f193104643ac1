import { type Args, allMatch, each, given, only, type Reader, valuesOf } from '../../../shell/rules/reader.ts';

/** Without operands a compressor is a filter. */
function compressor(grammar: string, mode?: 'always prints'): Reader {
  const printing = '-c -t -l --stdout --to-stdout --test --list';
  return only(
    `-d -f -k -q -v -z -0 -1 -2 -3 -4 -5 -6 -7 -8 -9 --decompress --uncompress --compress --force --keep --quiet
     --verbose --fast --best ${printing} ${grammar}`,
    (scan) => mode !== undefined || given(printing)(scan) || allMatch(scan.operands, /^-$/),
  );
}

const XZ = '-e -T= --extreme --threads=';
const ZSTD = '-T[=] --threads= --ultra --long';

const tarWithDashes = only(
  `-c -t -x -O -z -j -J -Z -a -v -h -p -P -f= -C= -T= -X= --create --list --extract --get --to-stdout --gzip --gunzip
   --bzip2 --xz --zstd --lzma --verbose --dereference --wildcards --no-anchored --null --no-recursion --numeric-owner
   --full-time --exclude-vcs --file= --directory= --files-from= --exclude= --exclude-from= --strip-components=
   --quoting-style=`,
  (scan) => {
    const archives = valuesOf(scan, '-f --file');
    if (given('-c --create')(scan)) return archives.length > 0 && allMatch(archives, /^(-|\/dev\/(null|stdout))$/);
    const prints = given('-x --extract --get')(scan) ? given('-O --to-stdout') : given('-t --list');
    // With a colon in its name, the archive is on another machine.
    return prints(scan) && allMatch(archives, /^[^:]*$/);
  },
);

/** Rewrites tar's oldest syntax, `tar xfC a.tar dir`, in which letters take their values from the next words. */
export function withDashes<Word>(letters: string, rest: readonly Word[], word: (text: string) => Word): Word[] {
  let taken = 0;
  const options = Array.from(letters).flatMap((letter) => [
    word(`-${letter}`),
    ...('bCfFgHIKLNTVX'.includes(letter) ? rest.slice(taken, ++taken) : []),
  ]);
  return options.concat(rest.slice(taken));
}

function tar(args: Args): boolean {
  const [first] = args;
  const isOld = first !== undefined && !first.startsWith('-');
  return tarWithDashes(isOld ? withDashes(first, args.slice(1), (text) => text) : args);
}

/** unzip reads options only before the archive's name. */
function unzip(args: Args): boolean {
  const end = args.findIndex((word) => !word?.startsWith('-'));
  const options = args.slice(0, end < 0 ? undefined : end);
  if (args.includes(undefined)) return false;
  return options[0]?.startsWith('-Z') || (allMatch(options, /^-[lptvzcqaC]+$/) && /[lptvzc]/.test(options.join('')));
}

export const ARCHIVE_READERS: Record<string, Reader> = {
  ...each('gzip gunzip pigz unpigz', compressor('-n -N -r --no-name --name --recursive')),
  ...each('bzip2 bunzip2 pbzip2', compressor('-s --small')),
  ...each('xz unxz lzma unlzma', compressor(XZ)),
  ...each('zstd unzstd', compressor(ZSTD)),
  ...each('bzcat xzcat lzcat zstdcat', compressor('', 'always prints')),
  ...each('tar bsdtar', tar),
  unzip,
  cpio: only(
    '-i -t -o -v -0 -c -H= --list --create --verbose --null --quiet --format=',
    given('-t --list -o --create'),
  ),
};
