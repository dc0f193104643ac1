import { quote } from '../../../shared/shell/quote.ts';
import type { Machine } from './machine.ts';

/** Where the agent works, on the machine that has the state. */
export interface Place {
  cwd: string;
  /** The git root of `cwd`, or that folder. */
  root: string;
  /** What runs a command: `bash`, or `sh` where there is none. */
  shell: string;
  env: Record<string, string>;
}

const VARIABLES = String.raw`awk 'BEGIN { for (name in ENVIRON) printf "%s=%s\001", name, ENVIRON[name] }'`;

/** Reads the variables, and unless they are `known`, the folders. A call may have removed `cwd`. */
export async function placeOf(machine: Machine, cwd = '.', known?: Place): Promise<Place> {
  const folders = String.raw`read -r r || { echo exec must pass stdin on >&2; exit 1; }; cd -P ${quote(cwd)} || PWD=${quote(cwd)}; r=$PWD; while [ ! -e "$r/.git" ]; do case $r in /*) r=${'$'}{r%/*} ;; *) r=; break; esac; done
command -v bash >/dev/null && s=bash || s=sh; printf '%s\001' "$PWD" "${'$'}{r:-$PWD}" $s`;
  const fields = (await machine.text(known ? VARIABLES : `(${folders}) && ${VARIABLES}`, { input: '\n' }))
    .split('\x01')
    .slice(0, -1);
  const [here = '', root = '', shell = ''] = known ? [] : fields.splice(0, 3);
  const env = Object.fromEntries(fields.map((field) => field.split(/=(.*)/s, 2)));
  return { cwd: here, root, shell, ...known, env };
}

/** An absolute path. With `home`, a leading `~` is that folder. */
export function resolve(folder: string, path = '.', home?: string): string {
  const expanded = home ? path.replace(/^~(?=\/|$)/, () => home) : path;
  const names: string[] = [];
  for (const name of (expanded.startsWith('/') ? expanded : `${folder}/${expanded}`).split('/')) {
    if (name === '..') names.pop();
    else if (name && name !== '.') names.push(name);
  }
  return `/${names.join('/')}`;
}
