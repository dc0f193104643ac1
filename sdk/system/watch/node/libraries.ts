import type { DatabaseEffect, DatabaseEngine } from '../../../../shared/protocol/planning/effect.ts';
import { startOf, utf8 } from './connection.ts';
import { bySymbol, type Members } from './hooks.ts';
import type { TlsSettings } from './tls.ts';

/** A class of a database's client library. */
export interface Library {
  engine: DatabaseEngine;
  /** Together they tell its objects from any other. A bundler renames classes, and leaves methods alone. */
  methods: string[];
  /** For the class whose objects each own one socket. */
  session?: {
    socket(client: Members): unknown;
    /** The databases that a write may change, with `undefined` for all. None until the login has worked. */
    databases(client: Members, pieces: Buffer[]): (string | undefined)[];
    login(client: Members, tls: TlsSettings | undefined): Pick<DatabaseEffect, 'user' | 'password' | 'settings'>;
  };
}

/** How much of a write is searched for the names of databases. */
const SEARCHED_BYTES = 1 << 20;
const NAME = '("(?:[^"]|"")+"|`(?:[^`]|``)+`|[\\w$\\x80-\\xff]+)';
const POSTGRES_NAMES = new RegExp(`(?:create|drop)\\s+database\\s+(?:if\\s+exists\\s+)?${NAME}`, 'gi');
const MYSQL_NAMES = new RegExp(
  `(?:(?:^|;)\\s*use|(?:create|drop|replace)\\s+(?:database|schema)(?:\\s+if(?:\\s+not)?\\s+exists)?)\\s+${NAME}` +
    `|\\b(?:from|into|update|table|truncate|join|exists|to)\\s+${NAME}\\.`,
  'gi',
);
const MYSQL_OWN = /^(?:information_schema|performance_schema|mysql|sys)$/i;
const [MYSQL_INIT_DB, MYSQL_QUERY, MYSQL_PREPARE] = [0x02, 0x03, 0x16];
const MONGODB_MESSAGE = 2013;
const MONGODB_COMPRESSED = 2012;
const MONGODB_WRITE =
  /^(?:insert|update|delete|findAndModify|bulkWrite|create|createIndexes|drop|dropDatabase|dropIndexes|collMod|renameCollection|convertToCapped|mapReduce)$/i;

function unquoted(name: string): string {
  const [quote = ''] = /^["`]/.exec(name) ?? [];
  return utf8(quote ? name.slice(1, -1).replaceAll(quote + quote, quote) : name);
}

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** Settings without a value are left out when the effect is sent. */
function settingsOf(values: Record<string, unknown>): Record<string, string> {
  return Object.fromEntries(Object.entries(values).flatMap(([name, value]) => (value ? [[name, String(value)]] : [])));
}

const pg: Library['session'] = {
  socket: (client) => Object(client.connection).stream,
  databases(client, pieces) {
    const text = startOf(pieces, SEARCHED_BYTES);
    // A simple query, or the parsing of a prepared one.
    if (!/^[QP]/.test(text)) return [];
    const named = Array.from(text.matchAll(POSTGRES_NAMES), ([, name = '']) =>
      unquoted(name.startsWith('"') ? name : name.replace(/[A-Z]/g, (letter) => letter.toLowerCase())),
    );
    return [textOf(client.database) ?? textOf(client.user), ...named];
  },
  login: ({ user, password }, tls) => ({
    user: textOf(user),
    password: textOf(password),
    settings:
      tls &&
      settingsOf({
        sslmode: tls.cacert && !tls.insecure ? 'verify-ca' : 'require',
        sslrootcert: !tls.insecure && tls.cacert,
        sslcert: tls.cert,
        sslkey: tls.key,
      }),
  }),
};

const mysql: Library['session'] = {
  socket: (client) => client.stream ?? client._socket,
  databases(client, pieces) {
    const text = startOf(pieces, SEARCHED_BYTES);
    // Only a command starts a sequence of packets. With compression its text cannot be read.
    if (text.charCodeAt(3) !== 0) return [];
    const [command, rest] = [text.charCodeAt(4), text.slice(5)];
    const statement = command === MYSQL_QUERY || command === MYSQL_PREPARE ? rest.replace(/^\0\W/, '') : '';
    const bare = statement.replace(/'(?:[^'\\]+|\\.)*'?/gs, "''");
    const named = Array.from(bare.matchAll(MYSQL_NAMES), ([, whole, qualifier]) => unquoted(whole ?? qualifier ?? ''));
    const all = [textOf(Object(client.config).database) ?? '', named, command === MYSQL_INIT_DB ? utf8(rest) : []];
    return all.flat().filter((name) => !MYSQL_OWN.test(name));
  },
  login(client, tls) {
    const { user, password } = Object(client.config);
    const settings = tls && settingsOf({ ssl: true, 'ssl-ca': tls.cacert, 'ssl-cert': tls.cert, 'ssl-key': tls.key });
    return { user: textOf(user), password: textOf(password), settings };
  },
};

const mongodb: Library['session'] = {
  socket: (connection) => connection.socket ?? bySymbol(connection, 'stream'),
  databases(_, pieces) {
    const message = Buffer.concat(pieces);
    const code = message.readInt32LE(12);
    if (code !== MONGODB_MESSAGE) return code === MONGODB_COMPRESSED ? [undefined] : [];
    // The command is the first field of the body, and `$db` is one of its last.
    const body = message.subarray(21, 21 + message.readInt32LE(21));
    const command = body.toString('latin1', 5, body.indexOf(0, 5));
    const merges = command === 'aggregate' && (body.includes('$out\0') || body.includes('$merge\0'));
    if (!merges && !MONGODB_WRITE.test(command)) return [];
    const at = body.lastIndexOf('\x02$db\0') + 9;
    const database = body.toString('utf8', at, body.indexOf(0, at));
    // These commands name their databases inside.
    return [database === 'admin' || (merges && body.includes('\x02db\0')) ? undefined : database];
  },
  login(connection, tls) {
    const { credentials = {}, options = {} } = Object(connection.authContext);
    const { username, password, source, mechanism } = credentials;
    const settings = settingsOf({
      directConnection: !options.loadBalanced,
      authSource: username && source,
      authMechanism: mechanism !== 'DEFAULT' && mechanism,
      tls: tls !== undefined,
      tlsInsecure: tls?.insecure,
      tlsCAFile: tls?.cacert,
      tlsCertificateKeyFile: tls?.cert,
    });
    return { user: textOf(username), password: textOf(password), settings };
  },
};

export const LIBRARIES: readonly Library[] = [
  { engine: 'postgres', methods: ['getStartupConf', 'escapeLiteral'], session: pg },
  // mysql2, and mysql.
  { engine: 'mysql', methods: ['handlePacket', 'addCommand', 'changeUser'], session: mysql },
  { engine: 'mysql', methods: ['_handleProtocolHandshake', 'changeUser'], session: mysql },
  { engine: 'mongodb', methods: ['markAvailable', 'command'], session: mongodb },
  { engine: 'mongodb', methods: ['db', 'withSession'] },
  // ioredis and redis.
  { engine: 'redis', methods: ['sendCommand', 'duplicate'] },
];
