/**
 * The tar beyond the door. It works from the root, on names without the first slash. GNU and BSD tar keep nanoseconds
 * and extended attributes; any other gets only the options that all share.
 */

/**
 * Defines `pack NAME…`. Only GNU tar says when a file changes while it is read, and none knows that a database must stay
 * the same until its log has been read too. So such files are looked at before and after.
 */
export const PACK = `
export LC_ALL=C COPYFILE_DISABLE=1
notices=
case $(tar --version 2>/dev/null) in
  *GNU*) packing='--format=posix --xattrs --no-unquote -b 1' notices=yes ;;
  *bsdtar*) packing='--format=pax --options=hdrcharset=BINARY -b 1' ;;
  *) packing= ;;
esac
watched() {
  for f; do
    shift
    if [ -f "$f" ] && { [ -z "$notices" ] || [ -s "$f-wal" ] || [ -s "$f-journal" ]; }; then set -- "$@" "$f"; fi
  done
  [ $# = 0 ] || stat -c '%s:%.9Y %n' "$@" || stat -f '%z:%Fm %N' "$@"
} 2>/dev/null
pack() {
  before=$(watched "$@")
  tar -cf - $packing --no-recursion "$@"
  after=$(watched "$@")
  [ "$before" = "$after" ] || printf '%s\\n' "$before" | while IFS= read -r line; do
    case $after in *"$line"*) ;; *) printf '%s changed as we read it\\n' "\${line#* .}" >&2 ;; esac
  done
}`;

/** Extracts standard input. It is one line, because it passes through the login shell, which may be csh. */
export const UNPACK = [
  'export LC_ALL=C',
  'unset TAR_OPTIONS',
  `case $(tar --version 2>/dev/null) in *GNU*) set -- --xattrs '--xattrs-include=*' --warning=none ;; esac`,
  'cd / && tar -xpf - "$@"',
].join('; ');
