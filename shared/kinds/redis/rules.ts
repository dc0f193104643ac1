import { decoded } from '../../protocol/address.ts';
import { type Arg, isLiteral, textOf, variableOf } from '../../shell/arg.ts';
import { understood } from '../../shell/rules/arguments.ts';
import { type Options, parseOptions } from '../../shell/rules/options.ts';
import { setOf } from '../../shell/rules/reader.ts';
import type { Invocation, Rule } from '../../shell/rules/rule.ts';
import { referring } from '../common/references.ts';
import type { RedisConnection, RedisTarget } from './target.ts';

const OPTIONS = {
  host: '-h=',
  port: '-p=',
  socket: '-s=',
  url: '-u=',
  database: '-n=',
  user: '--user=',
  password: '-a= --pass=',
  tls: '--tls',
  cacert: '--cacert=',
  cert: '--cert=',
  key: '--key=',
  lastFromInput: '-x',
  script: '--eval=',
  reports: '--scan --bigkeys --memkeys --stat --latency --version --help',
  other:
    '-2 -3 -c --pipe --pipe-timeout= -e -r= -i= -t= -d= --raw --no-raw --csv --json --no-auth-warning --pattern= --count=',
};
type Given = Options<keyof typeof OPTIONS>;

const READS =
  setOf(`AUTH PING ECHO INFO TIME DBSIZE KEYS SCAN RANDOMKEY EXISTS TYPE TTL PTTL EXPIRETIME PEXPIRETIME DUMP OBJECT GET
  MGET STRLEN GETRANGE GETBIT BITCOUNT HGET HMGET HGETALL HKEYS HVALS HLEN HEXISTS HSCAN LRANGE LLEN LINDEX LPOS SMEMBERS SCARD
  SISMEMBER SRANDMEMBER SSCAN SUNION SINTER SDIFF ZRANGE ZREVRANGE ZRANGEBYSCORE ZREVRANGEBYSCORE ZCARD ZCOUNT ZSCORE ZRANK ZREVRANK
  ZSCAN XRANGE XREVRANGE XLEN XREAD XINFO XPENDING PFCOUNT GEOPOS GEODIST GEOSEARCH EVAL_RO MULTI EXEC DISCARD WATCH QUIT
  UNWATCH LASTSAVE ROLE COMMAND MONITOR SUBSCRIBE PSUBSCRIBE PUBSUB HRANDFIELD HSTRLEN SMISMEMBER SINTERCARD ZMSCORE ZRANDMEMBER
  ZRANGEBYLEX ZREVRANGEBYLEX ZLEXCOUNT ZUNION ZINTER ZDIFF BITPOS GEOHASH SORT_RO EVALSHA_RO FCALL_RO
  CONFIG:GET CLIENT:LIST CLIENT:INFO MEMORY:USAGE MEMORY:STATS MEMORY:DOCTOR SLOWLOG:GET SLOWLOG:LEN LATENCY:LATEST LATENCY:DOCTOR
  ACL:LIST ACL:WHOAMI ACL:USERS ACL:GETUSER CLUSTER:INFO CLUSTER:NODES MODULE:LIST FUNCTION:LIST SCRIPT:EXISTS`);
const REMOVES = setOf('DEL UNLINK GETDEL FLUSHDB FLUSHALL');
const WRITES_FIRST =
  setOf(`SET SETNX SETEX PSETEX GETSET GETDEL GETEX APPEND SETRANGE SETBIT BITFIELD INCR INCRBY INCRBYFLOAT DECR
  DECRBY EXPIRE PEXPIRE EXPIREAT PEXPIREAT PERSIST RESTORE HSET HSETNX HMSET HDEL HINCRBY HINCRBYFLOAT LPUSH RPUSH LPUSHX RPUSHX LPOP
  RPOP LSET LREM LTRIM LINSERT SADD SREM SPOP SUNIONSTORE SINTERSTORE SDIFFSTORE ZADD ZREM ZINCRBY ZPOPMIN ZPOPMAX ZREMRANGEBYSCORE
  ZREMRANGEBYRANK ZREMRANGEBYLEX ZUNIONSTORE ZINTERSTORE ZDIFFSTORE ZRANGESTORE XADD XDEL XTRIM XACK PFADD PFMERGE GEOADD`);
/** Commands in which any argument may be a key. One that is not only costs a lookup. */
const WRITES_ANY = setOf(
  'DEL UNLINK MSET MSETNX RENAME RENAMENX SMOVE LMOVE RPOPLPUSH BLPOP BRPOP LMPOP ZMPOP BITOP SORT XGROUP XREADGROUP',
);
const WRITES_EVERYWHERE = setOf('FLUSHALL SWAPDB MOVE COPY MIGRATE EVAL EVALSHA FCALL');

export const redis: Rule = {
  programs: ['redis-cli', 'valkey-cli'],
  apply(run) {
    const options = parseOptions(run.args, OPTIONS, { stopAtOperand: true, exact: true });
    if (!understood(run, options.unknown)) return;
    if (options.has('reports')) return;
    const commands = options.has('script') ? [['EVAL']] : commandsOf(run, options);
    const { connection, database } = endpointOf(run, options, commands[0]);
    const { databases, onlyRemoves, sure, known } = stakes(commands, database);
    if (!known) run.opaque(`no rule knows all that ${run.program} is told to do`);
    if (commands.some((command) => /^ACL DELUSER$/i.test(command.slice(0, 2).map(textOf).join(' '))))
      run.gap('unsupported', `${run.program} destroys a user, which no backup holds`, true);
    if (databases && Object.keys(databases).length === 0) return;

    const reason = `${run.program} may change these keys`;
    const target = { connection, databases, ...(onlyRemoves && { onlyRemoves }) };
    if (connection) run.step({ kind: 'redis', target, reason, precaution: !sure });
    else run.gap('unresolved', `${run.program} changes a server that is known only when it runs`, sure);
  },
};

/** `first` is the first command, which may be a login. */
function endpointOf(
  run: Invocation,
  options: Given,
  [first, ...words]: (Arg | undefined)[] = [],
): { connection?: RedisConnection; database?: string } {
  const auth = textOf(first)?.toUpperCase() === 'AUTH' ? words.map(textOf) : [];
  const text = (name: keyof typeof OPTIONS): string | undefined => textOf(options.value(name));
  const file = (name: 'cacert' | 'cert' | 'key' | 'socket'): string | undefined => {
    const value = options.value(name);
    return value && run.resolve(value);
  };
  const [url, scheme, login, host, port, path] =
    /^(?:redis|valkey)(s?):\/\/(?:(.*)@)?(\[.*\]|[^:/]*)(?::(\d+))?(?:\/(\d*))?$/.exec(text('url') ?? '') ?? [];
  // A login with no colon is a password.
  const [, user, password] = (/^(?:([^:]*):)?(.*)$/.exec(login ?? '') ?? []).map((part) =>
    part ? decoded(part) : undefined,
  );
  const database = options.has('database') ? text('database') : path || '0';
  const passwordVariable = variableOf(options.value('password'), run.door);
  const spared = ['database', 'other', ...(passwordVariable ? ['password'] : [])];
  const vague = options.given.some(({ name, value = '' }) => !isLiteral(value) && !spared.includes(name));
  if (vague || (options.has('url') && !url)) return { database };
  const connection: RedisConnection = {
    client: run.program === 'valkey-cli' ? 'valkey-cli' : 'redis-cli',
    host: text('host') ?? host?.replace(/^\[|\]$/g, ''),
    port: text('port') ?? port,
    socket: file('socket'),
    tls: scheme || options.has('tls') ? { cacert: file('cacert'), cert: file('cert'), key: file('key') } : undefined,
    user: auth.at(-2) ?? text('user') ?? user,
    password: auth.at(-1) ?? text('password') ?? password ?? run.assigned.get('REDISCLI_AUTH') ?? undefined,
    beyond: passwordVariable === undefined ? undefined : { password: passwordVariable },
  };
  return { connection: referring(run.facts, connection), database };
}

/** `undefined` stands for a word whose text is not known. */
function commandsOf(run: Invocation, { operands, has }: Given): (Arg | undefined)[][] {
  if (operands.length > 0) return [[...operands, ...(has('lastFromInput') ? [run.stdin()] : [])]];
  const lines = run.stdin()?.split('\n');
  if (lines === undefined) return [[undefined]];
  return lines
    .filter((line) => line.trim())
    .map((line) => (line.match(/(?:"(?:[^"\\]|\\.)*"|'[^']*'|\S)+/g) ?? []).map(unquoted));
}

function unquoted(word: string): string | undefined {
  const text = /^(?:"[^"]*"|'[^']*')$/.test(word) ? word.slice(1, -1) : word;
  return /["'\\]/.test(text) ? undefined : text;
}

/** `sure`: some command is known to write. `known`: every command is understood. */
function stakes(
  commands: (Arg | undefined)[][],
  start: string | undefined,
): Pick<RedisTarget, 'databases' | 'onlyRemoves'> & { sure: boolean; known: boolean } {
  const databases = new Map<string, Set<string> | true>();
  let [database, everywhere, sure, known, onlyRemoves] = [start, false, false, true, true];
  for (const [first, ...args] of commands) {
    const name = textOf(first)?.toUpperCase() ?? '';
    if (name === 'SELECT') database = textOf(args[0]);
    if (name === 'SELECT' || READS.has(name) || READS.has(`${name}:${textOf(args[0])?.toUpperCase()}`)) continue;
    onlyRemoves &&= REMOVES.has(name);
    const keys = WRITES_FIRST.has(name) ? args.slice(0, 1) : WRITES_ANY.has(name) ? args : undefined;
    const inOne = keys !== undefined || name === 'FLUSHDB';
    if (inOne || WRITES_EVERYWHERE.has(name)) sure = true;
    else known = false;
    if (!inOne || database === undefined || !/^(0|[1-9]\d*)$/.test(database)) {
      everywhere = true;
      continue;
    }
    const named = databases.get(database) ?? new Set();
    const literal = keys?.every(isLiteral) ? keys : undefined;
    if (named !== true) for (const key of literal ?? []) named.add(key);
    databases.set(database, literal ? named : true);
  }
  const listed = Array.from(databases, ([number, keys]) => [number, keys === true || [...keys]]);
  return { databases: everywhere ? undefined : Object.fromEntries(listed), onlyRemoves, sure, known };
}
