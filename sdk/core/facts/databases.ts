import path from 'node:path';
import { placeOf } from '../../../shared/kinds/sql/connections.ts';
import { readDotenv } from '../../../shared/kinds/sql/dotenv.ts';
import { isOnThisMachine, isUsual, type Named, namedIn, sqlitePathsIn } from '../../../shared/kinds/sql/project.ts';
import type { ProjectDatabase } from '../../../shared/protocol/servers/database.ts';
import { isDatabase } from '../../kinds/files/index.ts';
import { isWithin, physical } from '../../system/disk/paths.ts';
import type { Env } from '../../system/doors/door.ts';
import { expandHome } from '../../system/home.ts';

/** Dotenv files, highest priority first. Production files are left out, since tools don't read them by default. */
const DOTENV_FILES = ['.env.development.local', '.env.local', '.env.development', '.env', 'prisma/.env'];
const TEST_FILES = ['.env.test.local', '.env.test', '.env.testing'];
const MOST_DATABASES = 8;

export interface Project {
  root: string;
  /** The variables whose databases the user listed. */
  listed?: readonly string[];
}

/**
 * The databases named by the environment, and by the dotenv files from `folder` up to the workspace's root. The result
 * holds no passwords.
 */
export function projectDatabases(
  folder: string,
  env: Env,
  { root, listed = [] }: Project,
  read: (file: string) => string | undefined,
): ProjectDatabase[] {
  const inherited = Object.entries(env).flatMap(([name, value]) => (value ? [[name, value] as const] : []));
  const sources = [
    { file: undefined, variables: new Map(inherited) },
    ...dotenvFiles(folder, root).map((file) => ({ file, variables: readDotenv(read(file) ?? '', env) })),
  ];

  const found = new Map<string, ProjectDatabase>();
  const seen = new Set<string>();
  for (const { file, variables } of sources) {
    const outside = sqliteFiles(variables, file ? path.dirname(file) : folder, root, env);
    for (const { name, variable, connection: whole } of [...namedIn(variables), ...outside]) {
      const { password, ...connection } = whole;
      const place = placeOf(connection);
      const usual = isUsual(name) && !seen.has(name) && !TEST_FILES.includes(path.basename(file ?? ''));
      const standing = isOnThisMachine(connection) || listed.includes(name);
      const earlier = found.get(place);
      seen.add(name);
      if (earlier)
        found.set(place, { ...earlier, usual: earlier.usual || usual, standing: earlier.standing || standing });
      else
        found.set(place, {
          connection: { ...connection, ...(password && { login: { variable, file } }) },
          variable: name,
          usual,
          standing,
        });
    }
  }
  return [...found.values()].sort((a, b) => Number(b.usual) - Number(a.usual)).slice(0, MOST_DATABASES);
}

/** Where a project's dotenv files may be, from `folder` up to the workspace's root, highest priority first. */
export function dotenvFiles(folder: string, root: string): string[] {
  const folders = [physical(folder)];
  for (let last = folders[0] as string; last !== root && isWithin(last, root); last = path.dirname(last)) {
    folders.push(path.dirname(last));
  }
  return [...new Set([...folders, root])].flatMap((each) =>
    [...DOTENV_FILES, ...TEST_FILES].map((name) => path.join(each, name)),
  );
}

/** The SQLite files outside the workspace. Those inside are saved with it. */
function sqliteFiles(variables: ReadonlyMap<string, string>, folder: string, root: string, env: Env): Named[] {
  return [...variables].flatMap(([name, value]): Named[] => {
    const paths = sqlitePathsIn(name, value).map((each) => path.resolve(folder, expandHome(each, env)));
    try {
      const database = paths.map((each) => physical(each)).find(isDatabase);
      if (database === undefined || isWithin(database, root)) return [];
      return [{ name, variable: name, connection: { engine: 'sqlite', database, settings: {} } }];
    } catch {
      // Skip a file that can't be read: the project cannot open it either.
      return [];
    }
  });
}
