// npm runs this to build the package when it installs from a clone or a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const project = fileURLToPath(new URL('..', import.meta.url));

// Under --global, npm does not install the build's own tools first.
if (!existsSync(`${project}node_modules/esbuild`)) {
  const here = ['--global=false', '--location=project', `--prefix=${project}`, '--include=dev'];
  // On Windows `npm` is a batch file, which only a shell can start.
  const [npm, ...script] = process.platform === 'win32' ? [process.execPath, process.env.npm_execpath] : ['npm'];
  execFileSync(npm, [...script, 'ci', ...here, '--ignore-scripts', '--loglevel=error'], {
    cwd: project,
    stdio: ['ignore', 2, 2],
  });
}
await import('./build.mjs');
