import { commandLine, quote } from '../../../../shared/shell/quote.ts';
import { baseName, parent } from '../../../system/disk/paths.ts';
import type { FileMeta } from '../../common/file-meta.ts';

/** Undo operations on single entries beyond the door. Each works by name, in a folder reached through no link. */

/** Exit statuses with a meaning beyond plain failure. */
export const Status = { done: 0, inTheWay: 71, notEmpty: 72, short: 73, made: 74, readOnly: 75, unlinked: 76 } as const;

export const OPERATIONS = `
export LC_ALL=C TZ=UTC0
there() { [ -e "$1" ] || [ -L "$1" ]; }
is_folder() { [ -d "$1" ] && [ ! -L "$1" ]; }
in_the_way() { printf %s "$1"; return ${Status.inTheWay}; }
within() {
  if enter "$1"; then shift; "$@"
  elif is_folder "$1" && [ ! -x "$1" ]; then printf %s "$1: permission denied"; return 1
  else in_the_way "$1 is no longer a folder"; fi
}
ensure_folder() { there "$1" || { mkdir $2 "$1" && return ${Status.made}; }; }
open_folder() { if is_folder "$1"; then chmod u+rwx "$1" 2>/dev/null || :; else rm -f "$1" && mkdir -m 700 "$1"; fi; }
vacant() { ! there "$1" || in_the_way "\${1#./} is later work"; }
unchanged() {
  there "$1" || return 0
  case $(stat -c '%s %.9Y' "$1" 2>/dev/null || stat -f '%z %Fm' "$1" 2>/dev/null) in
    '' | "$2 $3.$4"*) ;;
    *.*) in_the_way "\${1#./} holds later work" ;;
    *) [ "$(stat -c '%s %Y' "$1")" = "$2 $3" ] || in_the_way "\${1#./} holds later work" ;;
  esac
}
unlocked() {
  [ -f "$1" ] && set -- $(ls -i "$1") && grep -q "POSIX.*:$1 " /proc/locks 2>/dev/null || return 0
  in_the_way 'a program has it open. Stop that program, then undo again'
}
holds_state() { [ -s "$1" ] && case $1 in *-journal) od -An -N1 -tx1 "$1" | grep -q d9 ;; esac; }
respell() { mv "$1" "$2" && mv "$2" "$3"; }
can_stage() { [ -w . ] || return ${Status.readOnly}; ! there "$1" || rm -f "$1"; }
rename() {
  if is_folder "$2"; then in_the_way 'a folder is in its place'; return; fi
  # mv would go through a link to a folder.
  if [ -d "$2" ]; then rm -f "$2" || return; fi
  mv -f "$1" "$2"
}
overwrite() {
  if [ -L "$2" ] || [ ! -f "$2" ]; then in_the_way 'something else is in its place'; return; fi
  [ -w "$2" ] || chmod u+w "$2" || return
  cat "$1" >"$2" && rm -f "$1"
}
link_to() { if cmp -s "$2" "$1" && ln "$2" "$1.link" 2>/dev/null; then mv -f "$1.link" "$1"; fi; }
remove_folder() {
  there "$1" || return 0
  rmdir "$1" || { [ -n "$(ls -A "$1" 2>/dev/null)" ] && return ${Status.notEmpty}; }
}
lacks() { printf '%s\\n' "$1"; short=${Status.short}; }
begin() {
  short=0 owned=yes
  case $2 in link) [ -L "$1" ] ;; *) [ ! -L "$1" ] && [ -e "$1" ] ;; esac || in_the_way 'something else is in its place'
}
set_owner() { chown -h "$2" "$1" 2>/dev/null || { owned=; lacks "its owner $2"; }; }
set_xattr() { name=$1; shift; setfattr -h "$@" 2>/dev/null || lacks "its attribute $name"; }
set_mode() { if [ -n "$owned" ]; then chmod "$2" "$1"; else chmod "$3" "$1"; fi; }
set_time() { touch -hcm -d "$2" "$1" 2>/dev/null || touch -hc -t "$3" "$1" 2>/dev/null || lacks 'its time'; }`;

const NANOSECONDS = 1_000_000_000n;

/** A path's last name, as an operation takes it. */
export function local(path: string): string {
  return `./${baseName(path)}`;
}

/** Runs a script in the folder that holds `path`, and prints two fields: what it said, and its status. */
export function at(path: string, script: string): string {
  return `step() { ${script}; }; within ${quote(parent(path))} step 2>&1; printf '\\0%s\\0' $?`;
}

/** The owner comes first, because changing it clears set-user-id bits. `has` is what needs no setting. */
export function setting(path: string, meta: FileMeta, has: Partial<FileMeta> = {}): string {
  const name = local(path);
  const steps = [['begin', name, meta.type]];
  const ownerChanges = meta.uid !== has.uid || meta.gid !== has.gid;
  if (ownerChanges) steps.push(['set_owner', name, `${meta.uid}:${meta.gid}`]);
  for (const key of Object.keys({ ...has.xattrs, ...meta.xattrs })) {
    const value = meta.xattrs?.[key];
    if (value === has.xattrs?.[key]) continue;
    steps.push(['set_xattr', key, ...(value === undefined ? ['-x', key] : ['-n', key, '-v', `0s${value}`]), name]);
  }
  // If the owner can't be restored, drop the set-user-id bit. Use five digits, or GNU chmod keeps a folder's.
  const modes = [meta.mode, meta.mode & ~0o6000].map((mode) => mode.toString(8).padStart(5, '0'));
  if (meta.type !== 'link' && (ownerChanges || meta.mode !== has.mode)) steps.push(['set_mode', name, ...modes]);
  if (meta.mtime !== has.mtime) steps.push(['set_time', name, ...timesOf(BigInt(meta.mtime))]);
  return `${steps.map(commandLine).join(' && ')} && return $short`;
}

/** For `touch -d`, and for the `touch -t` of systems that lack it. */
function timesOf(time: bigint): string[] {
  const fraction = ((time % NANOSECONDS) + NANOSECONDS) % NANOSECONDS;
  const whole = new Date(Number((time - fraction) / 1_000_000n)).toISOString().slice(0, -5);
  return [`${whole}.${String(fraction).padStart(9, '0')}Z`, whole.replace(/:(\d\d)$/, '.$1').replace(/[-T:]/g, '')];
}
