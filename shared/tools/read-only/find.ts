import { type Args, each } from '../../shell/rules/reader.ts';

/** Every option, test and printing action of GNU and BSD find, with the number of words that it takes. */
const PRIMARIES = new Map(
  Object.entries({
    ...each(
      `-- -a -and -o -or -not -print -print0 -ls -prune -quit -true -false -empty -depth -daystart -follow -mount
       -xdev -noleaf -nogroup -nouser -readable -writable -executable -warn -nowarn -ignore_readdir_race
       -noignore_readdir_race -acl -sparse -xattr -help --help -version --version`,
      0,
    ),
    ...each(
      `-name -iname -path -ipath -wholename -iwholename -lname -ilname -regex -iregex -regextype -type -xtype -fstype
       -maxdepth -mindepth -size -perm -user -group -uid -gid -inum -links -samefile -used -context -flags -xattrname
       -amin -cmin -mmin -Bmin -atime -ctime -mtime -Btime -newer -anewer -cnewer -mnewer -Bnewer -printf -files0-from
       -D -f`,
      1,
    ),
  }),
);

/** How many words follow a primary that only reads, or `undefined` for any other. */
export function wordsTakenBy(primary: string): number | undefined {
  return /^-newer[aBcm][aBcmt]$/.test(primary) ? 1 : PRIMARIES.get(primary);
}

export function find(args: Args): boolean {
  let inExpression = false;
  for (let at = 0; at < args.length; at++) {
    const word = args[at];
    if (word === undefined) return false;
    if (/^(-([EHLPXdsx]+|O\d|-)|[()!,])$/.test(word) || (!inExpression && !word.startsWith('-'))) continue;
    inExpression ||= word !== '-D' && word !== '-f';
    const takes = wordsTakenBy(word);
    if (takes === undefined) return false;
    at += takes;
  }
  return true;
}
