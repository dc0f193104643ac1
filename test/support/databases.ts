import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll } from 'vitest';
import { quote } from '../../shared/shell/quote.ts';
import { needs } from './programs.ts';
import { Scratch } from './scratch.ts';
import { freePort } from './server-program.ts';

/** A new, empty database, as a scratch machine reaches it. */
export interface Database {
  name: string;
  /** The command that reads SQL on its input. */
  client: string;
  /** A shell call that runs some SQL. */
  call(sql: string): string;
  /** Runs SQL that must succeed, and returns its rows. */
  sql(text: string): string;
  /** A command that prints the engine's own dump, with its lines sorted. */
  dumping: string;
  dump(): string;
}

export interface Engine {
  /** Undefined if its programs are missing. */
  available: unknown;
  port: number;
  /** Makes a database, and sets `here.env` so that the client finds it. */
  create(here: Scratch): Database;
}

const AS_NOBODY = process.getuid?.() === 0 ? 'setpriv --reuid nobody --regid nogroup --clear-groups' : '';
const SORTED = "LC_ALL=C grep -av -e '^--' -e '^\\\\\\(un\\)\\?restrict' -e '^$' | sed 's/,$//' | LC_ALL=C sort";
let made = 0;

function database(here: Scratch, name: string, client: string, option: string, dumper: string): Database {
  const dumping = `${dumper} 2>&1 | ${SORTED}`;
  return {
    name,
    client,
    dumping,
    call: (sql) => `${client} ${option}${quote(sql)}`,
    dump: () => here.try(dumping).stdout,
    sql(text) {
      const file = path.join(here.root, 'input.sql');
      fs.writeFileSync(file, text);
      return here.sh(`${client} <${file}`).trim();
    },
  };
}

/** One server on loopback for all the tests of a file. It has no socket in a shared place. */
function serve(
  engine: Engine,
  scripts: (folder: string, port: number) => { prepare: string; run: string; ready: string },
): Engine {
  let stop = async () => {};
  beforeAll(async () => {
    if (!engine.available) return;
    const place = new Scratch();
    engine.port = await freePort();
    const { prepare, run, ready } = scripts(`${place.root}/data`, engine.port);
    place.sh(
      `chmod 755 ${place.root}; mkdir ${place.root}/data; ${AS_NOBODY && `chown nobody ${place.root}/data;`} cd /; ${prepare}`,
    );
    const child = spawn('bash', ['-c', `exec ${run}`], { cwd: '/', env: place.env, stdio: 'ignore' });
    const closed = once(child, 'close');
    stop = async () => {
      child.kill('SIGQUIT');
      await closed;
      place.remove();
    };
    while (place.try(ready).status !== 0) {
      if (child.exitCode !== null) throw new Error(`it did not start: ${run}`);
      await sleep(100);
    }
  });
  afterAll(() => stop());
  return engine;
}

/** The user `admin` needs no password. Any other does. */
export function postgresServer(): Engine {
  const versions = fs.existsSync('/usr/lib/postgresql') ? fs.readdirSync('/usr/lib/postgresql').sort() : [];
  const initdb = versions.map((each) => `/usr/lib/postgresql/${each}/bin/initdb`).findLast(fs.existsSync);
  const available =
    needs('psql', 'apt-get install postgresql') && (initdb ?? needs('initdb', 'apt-get install postgresql'));
  const bin = path.dirname(available ?? '');
  const engine: Engine = {
    available,
    port: 0,
    create(here) {
      const name = `db${++made}`;
      Object.assign(here.env, { PGHOST: '127.0.0.1', PGPORT: String(engine.port), PGUSER: 'admin', PGDATABASE: name });
      // Debian's psql is a Perl script that finds the real one, which takes longer than most queries.
      if (fs.existsSync(`${bin}/psql`)) here.env.PATH = `${bin}:${here.env.PATH}`;
      here.sh(`createdb ${name}`);
      return database(here, name, 'psql -XqAt -v ON_ERROR_STOP=1', '-c ', 'pg_dump --create');
    },
  };
  return serve(engine, (data, port) => ({
    prepare: `${AS_NOBODY} ${bin}/initdb -N -A trust -U admin -E UTF8 -D ${data}
      printf 'host all admin 127.0.0.1/32 trust\\nhost all all 127.0.0.1/32 scram-sha-256\\n' >${data}/pg_hba.conf`,
    run: `${AS_NOBODY} ${bin}/postgres -F -D ${data} -h 127.0.0.1 -p ${port} -k '' -c autovacuum=off`,
    ready: `psql -h 127.0.0.1 -p ${port} -U admin -d postgres -c 'select 1'`,
  }));
}

/** With binary logging on, as on most servers that are in use. */
export function mariadbServer(): Engine {
  const server = needs('mariadbd', 'apt-get install mariadb-server');
  const engine: Engine = {
    available: server,
    port: 0,
    create(here) {
      const name = `db${++made}`;
      const options = `--no-defaults -h 127.0.0.1 -P ${engine.port} -u root --default-character-set=utf8mb4`;
      here.sh(`mariadb ${options} -e 'create database ${name} character set utf8mb4'`);
      const dumper = `mariadb-dump ${options} --routines --hex-blob --skip-extended-insert --complete-insert ${name}`;
      return database(here, name, `mariadb ${options} -BN ${name}`, '-e ', dumper);
    },
  };
  return serve(engine, (data, port) => {
    const options = `--no-defaults --datadir=${data} --innodb-log-file-size=8M --innodb-flush-log-at-trx-commit=0`;
    return {
      prepare: `${AS_NOBODY} mariadb-install-db ${options} --auth-root-authentication-method=normal --skip-test-db`,
      run: `${AS_NOBODY} ${server} ${options} --socket=${data}/socket --port=${port} --bind-address=127.0.0.1 --debug-no-sync --log-bin --log-bin-trust-function-creators`,
      ready: `mariadb --no-defaults -h 127.0.0.1 -P ${port} -u root -e 'select 1'`,
    };
  });
}

export function sqliteFiles(): Engine {
  return {
    available: needs('sqlite3', 'apt-get install sqlite3'),
    port: 0,
    create(here) {
      const name = `${here.home}/db${++made}.sqlite`;
      here.sh(`sqlite3 ${name} 'pragma journal_mode = wal'`);
      const client = `sqlite3 -bail -cmd '.timeout 5000' -cmd 'pragma foreign_keys = on' ${name}`;
      return database(here, name, client, '', `sqlite3 ${name} .dump 'pragma user_version'`);
    },
  };
}
