/** Shell scripts that change single packages of a project. They run in its folder, beyond the call's door. */

/** The links to a package's programs go with it. `npm rebuild` makes a program executable only if it has no link yet. */
const DISCARD = `
discard() {
  rm -rf "$1"
  for link in "\${1%node_modules/*}"node_modules/.bin/*; do
    if [ -L "$link" ] && [ ! -e "$link" ]; then rm "$link"; fi
  done
}`;

/**
 * Takes a staging folder, then pairs of a package's folder and its tarball there, or `link:` and a target. What is
 * nested in the old folder stays, for those are packages of their own.
 */
export const PLACE = `${DISCARD}
stage=$1 new=$1/new; shift
while [ $# -gt 0 ]; do
  case $2 in
    link:*) ln -s -- "\${2#link:}" "$new" ;;
    *) mkdir "$new"; tar -xzof "$stage/$2" -C "$new" --strip-components 1; chmod -R u+rwX "$new"
      if [ -d "$1/node_modules" ] && [ ! -L "$1" ]; then
        mkdir -p "$new/node_modules"
        for nested in "$1"/node_modules/* "$1"/node_modules/.bin; do
          if [ -e "$nested" ] && [ ! -e "$new/node_modules/\${nested##*/}" ]; then mv "$nested" "$new/node_modules"; fi
        done
      fi ;;
  esac
  discard "$1"; mkdir -p "\${1%/*}"; mv "$new" "$1"; shift 2
done`;

/** Takes the packages' folders. A scope or a nested `node_modules` that is left empty goes too. */
export const REMOVE = `${DISCARD}
for folder; do
  discard "$folder"
  modules=\${folder%node_modules/*}node_modules
  rmdir "$modules/.bin" "\${folder%/*}" 2>/dev/null || :
done`;
