import fs from 'node:fs';
import path from 'node:path';
import type { PythonTarget } from '../../../shared/kinds/packages/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { system } from '../../system/os/index.ts';
import { listFolder } from '../../system/own-files.ts';
import { isFile } from '../common/config-files.ts';
import { findProgram, mayAsk, realPath } from './disk.ts';
import { type Environment, succeed } from './manager.ts';

/** Run with `-I -S`, so that no `.pth` file, `sitecustomize` or module of the project is loaded. */
const WHERE = `import json, site, sys, sysconfig
print(json.dumps([sys.executable, site.getusersitepackages(), sysconfig.get_path('purelib'), sysconfig.get_path('platlib')]))`;

/** The folders that pip or uv would install into. An environment that is not there yet has nothing to lose. */
export async function pythonSites({ manager, programs, options }: PythonTarget, door: Door): Promise<Environment[]> {
  const found = programs.map((program) => findProgram(program, door)).find(Boolean);
  if (found === undefined) return [];
  const python = interpreterOf(found);
  // On Windows only a virtual environment keeps its Python in a folder of programs.
  const isAtTop = system.name === 'win32' && path.basename(path.dirname(python)) !== 'Scripts';
  const prefix = path.dirname(isAtTop ? python : path.dirname(python));
  const plain = ['pyvenv.cfg', 'conda-meta'].some((marker) => fs.existsSync(path.join(prefix, marker)));
  if (plain || !mayAsk(found, door)) return sitesIn(prefix, { manager, program: python, options: options.flat() });

  // Distributions, Homebrew and pyenv each put these folders where only the interpreter can tell.
  const answer = await succeed(door, [python, '-I', '-S', '-c', WHERE]);
  const [program, user, ...shared] = JSON.parse(answer) as [string, string, ...string[]];
  const sites = [...new Set(shared.map(realPath))].map((folder) => ({ folder, options: options.flat() }));
  if (manager === 'pip') sites.push({ folder: realPath(user), options: [...options.flat(), '--user'] });
  return sites.map((site) => ({ manager, program, ...site }));
}

export function sitesIn(prefix: string, common: Omit<Environment, 'folder'>): Environment[] {
  if (system.name === 'win32') return [{ ...common, folder: realPath(path.join(prefix, 'Lib/site-packages')) }];
  const libraries = listFolder(path.join(prefix, 'lib')).filter((name) => /^(python|pypy)\d/.test(name));
  const folders = new Set(libraries.map((name) => realPath(path.join(prefix, 'lib', name, 'site-packages'))));
  return [...folders].map((folder) => ({ ...common, folder }));
}

/** A `pip` names its Python in its first line, or is a shim that has one beside it. */
function interpreterOf(program: string): string {
  if (!path.basename(program).startsWith('pip')) return program;
  const [, named] = /^#!(\/\S*\/(?:python|pypy)[^\s/]*)\s/.exec(fs.readFileSync(program, 'latin1')) ?? [];
  const beside = [path.basename(program).replace('pip', 'python'), 'python3', 'python.exe', '../python.exe'];
  const candidates = beside.map((name) => path.join(path.dirname(program), name));
  return named ?? candidates.find(isFile) ?? (candidates[0] as string);
}
