import type { Door } from './door.ts';

/** A script that connects stdin and stdout to port `$2` of host `$1`. It exits when either direction ends. */
const RELAY = `command -v bash >/dev/null || exec nc "$1" "$2"
exec bash -c 'exec 3<>"/dev/tcp/$0/$1" 4<&0 || exit
cat <&3 & reader=$!
{ cat <&4 >&3; kill $reader; } >/dev/null 2>&1 &
wait $reader 2>/dev/null; exit 0' "$1" "$2"`;

/** Sends `input` to a TCP port as it is reached from beyond a door, and gives what comes back. */
export function relay(door: Door, host: string, port: string, input: AsyncIterable<Uint8Array>): AsyncIterable<Buffer> {
  return door.stream(['sh', '-c', RELAY, 'sh', host, port], { input });
}
