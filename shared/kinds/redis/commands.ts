import { commandLine } from '../../shell/quote.ts';
import { passwordWord } from '../common/reference-commands.ts';
import type { KindCommands } from '../kind.ts';
import type { RedisConnection, RedisTarget } from './target.ts';

/** The client and the way to its server, without the login. */
export function redisClient({ client, host, port, socket, tls }: RedisConnection): string[] {
  const options = {
    '-h': host,
    '-p': port,
    '-s': socket,
    '--cacert': tls?.cacert,
    '--cert': tls?.cert,
    '--key': tls?.key,
  };
  return [
    client,
    ...(tls ? ['--tls'] : []),
    ...Object.entries(options).flatMap(([name, value]) => (value ? [name, value] : [])),
  ];
}

/** Prints the commands that put the keys back. Its one argument is the target's `databases`, as JSON. */
const DUMP = String.raw`
local wanted, lines, number = cjson.decode(ARGV[1]), {}, 0
local function quoted(text) return '"' .. text:gsub('%W', function(c) return ('\\x%02x'):format(c:byte()) end) .. '"' end
while not redis.pcall('SELECT', number).err do
  local keys = wanted == cjson.null or wanted[tostring(number)]
  if keys == true then keys = redis.call('KEYS', '*') end
  lines[#lines + 1] = 'SELECT ' .. number
  for _, key in ipairs(keys or {}) do
    local value, expiry = redis.call('DUMP', key), math.max(redis.call('PEXPIRETIME', key), 0)
    if value then lines[#lines + 1] = ('RESTORE %s %.0f '):format(quoted(key), expiry) .. quoted(value) .. ' REPLACE ABSTTL' end
  end
  number = number + 1
end
return lines`;

function loggedIn(connection: RedisConnection, ...args: string[]): string {
  const { user } = connection;
  const line = commandLine([...redisClient(connection), ...(user ? ['--user', user] : []), '-e', '--raw', ...args]);
  const password = passwordWord(connection);
  return password ? `REDISCLI_AUTH=${password} ${line}` : line;
}

export const redis: KindCommands<RedisTarget> = {
  kind: 'redis',
  stable: 'sort',
  command: ({ connection, databases = null }) =>
    loggedIn(connection, 'EVAL_RO', DUMP.trim(), '0', JSON.stringify(databases)),
  restore: ({ connection }) => `${loggedIn(connection)} >/dev/null`,
};
