import { composeClient, engineClient } from '../../doors/engine.ts';
import type { Engine } from '../../protocol/servers/engine.ts';
import { commandLine } from '../../shell/quote.ts';
import { ARCHIVE_SUMS, failing } from '../common/script-commands.ts';
import type { KindCommands } from '../kind.ts';
import type { ContainersTarget, Removal } from './target.ts';

/**
 * Defines `way`, which prints how an engine's volumes are reached, and `pack WAY VOLUME` and `unpack WAY VOLUME`, which
 * write and read one as an archive.
 *
 * A local Podman's volume is a `folder`. Otherwise `cp` reaches it through a container that is never started, made
 * from an empty image so that nothing is pulled. Docker's `copy` keeps owners, and Podman's `flat` one does not.
 */
export function volumeFunctions(engine: Engine): string {
  return `e() { ${commandLine(engineClient(engine))} "$@"; }
way() {
  version=$(e version) || return
  case ${engine.client}$version in *[Pp]odman*Server:* | *Server:*Podman*) echo flat ;; *[Pp]odman*) echo folder ;; *) echo copy ;; esac
}
inside() (
  folder=$(e volume inspect --format '{{.Mountpoint}}' -- "$1") || exit; shift
  set -- env -u TAR_OPTIONS tar --numeric-owner --xattrs '--xattrs-include=*' -C "$folder" "$@"
  if [ "$(id -u)" = 0 ]; then "$@"; else e unshare "$@"; fi
)
mounted() (
  image= helper=
  trap '[ -z "$helper" ] || e rm "$helper" >/dev/null; [ -z "$image" ] || e rmi "$image" >/dev/null' EXIT
  trap 'exit 1' HUP INT TERM PIPE
  image=$(head -c 1024 /dev/zero | e import -) || exit; image=\${image##*:}
  helper=$(e create --network none --volume "$1:/volume:$2" "$image" none </dev/null) || exit
  if [ "$2" = ro ]; then e cp "$helper:$3" -; else e cp - "$helper:$3"; fi
)
pack() {
  case $1 in
    folder) inside "$2" -cf - --sort=name --format=posix --pax-option=exthdr.name=%d/PaxHeaders/%f,delete=atime,delete=ctime . ;;
    copy) mounted "$2" ro /volume ;;
    *) mounted "$2" ro /volume/. ;;
  esac
}
unpack() { case $1 in folder) inside "$2" -xpf - ;; copy) mounted "$2" nocopy / ;; *) mounted "$2" nocopy /volume ;; esac; }`;
}

/** A template that prints one `volume create` option per line. */
const CREATION = ['Labels label', 'Options opt']
  .map((pair) => pair.split(' '))
  .map(([field, option]) => `{{range $k, $v := .${field}}}{{printf "\\n--${option}=%s=%s" $k $v}}{{end}}`)
  .join('');
const MOUNTED = `for c; do e container inspect --format '{{range .Mounts}}{{println .Name}}{{end}}' -- "$c"; done`;
const SCRATCH = `d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; w=$(way)`;

/** Where the driver picks by use or by label, these take every volume or container. */
function listings(engine: Engine, removal: Removal): [string[], string[]] {
  const { volumes, containers, anonymous, compose, renews, dismantles } = removal;
  const named = (names: readonly string[]): string => commandLine(['printf', '%s\\n', ...names]);
  const boxes = containers === undefined ? [] : [Array.isArray(containers) ? named(containers) : 'e ps -aq'];
  const stores = volumes === undefined ? [] : [Array.isArray(volumes) ? named(volumes) : 'e volume ls -q'];
  const project = renews ?? dismantles;
  if (project) boxes.push(`${commandLine(composeClient(engine, project))} ps -aq`);
  if (anonymous) stores.push(`mounts $(${boxes.join('; ')})`);
  if (compose) {
    const client = commandLine(composeClient(engine, compose.project));
    stores.push(`mounts $(${client} ps -aq)`, `${client} config | sed -n '/^volumes:/,/^[a-z]/s/^    name: //p'`);
  }
  return [stores, boxes];
}

/** An archive of archives. Restoring makes the volumes that are missing, and an image of each missing container. */
export const containers: KindCommands<ContainersTarget> = {
  kind: 'containers',
  stable: ARCHIVE_SUMS,
  guard: (_, { paths }) =>
    paths.length > 0 ? failing("a container's archives cannot be checked against neverCapture.paths") : undefined,
  command({ engine, removals }) {
    const lists = removals.map((removal) => listings(engine, removal));
    const all = (side: 0 | 1): string => `$({ ${lists.flatMap((list) => list[side]).join('; ') || ':'}; } | sort -u)`;
    return `set -ef; ${volumeFunctions(engine)}
mounts() { ${MOUNTED}; }
${SCRATCH}
for v in ${all(0)}; do
  e volume inspect -- "$v" >/dev/null 2>&1 || continue
  e volume inspect --format '--driver={{.Driver}}${CREATION}' -- "$v" >"$d/$v.volume"
  grep -q '^--opt=device=' "$d/$v.volume" || pack "$w" "$v" >"$d/$v.volume.tar"
done
for c in ${all(1)}; do
  c=$(e container inspect --format '{{.Name}}' -- "$c" 2>/dev/null) || continue; c=\${c#/}
  e container inspect "$c" >"$d/$c.container"; e export "$c" >"$d/$c.container.tar"
done
tar -cf - -C "$d" .`;
  },
  restore: ({ engine }) => `set -e; ${volumeFunctions(engine)}
${SCRATCH}; tar -xf - -C "$d"
for f in "$d"/*.volume; do
  v=$(basename "$f" .volume); [ -f "$f" ] && ! e volume inspect "$v" >/dev/null 2>&1 || continue
  set --; while IFS= read -r option || [ -n "$option" ]; do [ -z "$option" ] || set -- "$@" "$option"; done <"$f"
  e volume create "$@" "$v" >/dev/null; [ ! -f "$f.tar" ] || unpack "$w" "$v" <"$f.tar"
done
for f in "$d"/*.container; do
  c=$(basename "$f" .container); [ -f "$f" ] && ! e container inspect "$c" >/dev/null 2>&1 || continue
  cat "$f"; e import - "restored/$(echo "$c" | tr A-Z a-z)" <"$f.tar"
done`,
};
