import fs from 'node:fs';
import path from 'node:path';
import type { Env } from '../system/doors/door.ts';
import { ownFolder } from '../system/home.ts';
import { ifPresent, makePrivateFolder } from '../system/own-files.ts';
import type { Self } from '../system/processes.ts';

/** The npx cache folder that holds the package and its dependencies. npm may empty it at any time. */
const NPX_FOLDER = /^.*\/_npx\/[^/]+(?=\/node_modules\/)/;

/** Paths to this program that survive a Node upgrade and the clearing of npm's cache, for an installed hook. */
export function lasting([node, script]: Self, env: Env): Self {
  return [lastingNode(node, env), outOfCache(script, env)];
}

/** A link that the package manager moves to each new version, if there is one. */
function lastingNode(node: string, env: Env): string {
  const links = [
    node.replace(/\/Cellar\/([^/]+)\/[^/]+\//, '/opt/$1/'),
    node.replace(/\/snap\/([^/]+)\/x?\d+\//, '/snap/$1/current/'),
    // fnm makes a folder of links for each shell, and npm one for each script.
    ...(env.PATH ?? '')
      .split(path.delimiter)
      .filter((folder) => path.isAbsolute(folder) && !/fnm_multishells|node_modules|\/te?mp\/yarn-/.test(folder))
      .map((folder) => path.join(folder, path.basename(node).endsWith('.exe') ? 'node.exe' : 'node')),
  ];
  const leadsThere = (link: string): boolean => fs.existsSync(link) && fs.realpathSync(link) === node;
  return links.find((link) => link !== node && leadsThere(link)) ?? node;
}

function outOfCache(script: string, env: Env): string {
  const [cached] = NPX_FOLDER.exec(script) ?? [];
  if (cached === undefined) return script;
  const copy = path.join(ownFolder(env), 'program');
  const copied = copy + script.slice(cached.length);
  // Comparing the script is enough, since it names the other files of its build by their hashes.
  if (ifPresent(() => fs.readFileSync(copied, 'utf8')) === fs.readFileSync(script, 'utf8')) return copied;
  const partial = `${copy}.partial`;
  fs.rmSync(partial, { recursive: true, force: true });
  makePrivateFolder(partial);
  fs.cpSync(cached, partial, { recursive: true, verbatimSymlinks: true });
  fs.rmSync(copy, { recursive: true, force: true });
  fs.renameSync(partial, copy);
  return copied;
}
