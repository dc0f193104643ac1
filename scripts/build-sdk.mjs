// Bundles the package unregret-sdk into sdk/client/dist/. With --no-types it skips the declarations.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const OUT = 'sdk/client/dist';
/** The files whose declarations the package has. */
const PUBLIC = ['index', 'types', 'exec', 'stopped'];

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const { metafile } = await build({
  absWorkingDir: process.cwd(),
  entryPoints: ['sdk/client/light/index.ts'],
  outfile: `${OUT}/index.js`,
  bundle: true,
  format: 'esm',
  platform: 'neutral',
  target: 'es2022',
  minify: true,
  charset: 'utf8',
  metafile: true,
  logLevel: 'warning',
});
const { inputs } = metafile.outputs[`${OUT}/index.js`];
assert.ok(!Object.keys(inputs).some((file) => file.includes('node_modules')), 'unregret-sdk may bundle no package');
copyFileSync('LICENSE', `${OUT}/LICENSE`);

if (!process.argv.includes('--no-types')) {
  const tsc = ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.build.json', '--outDir', `${OUT}/types`];
  execFileSync(process.execPath, tsc, { stdio: ['ignore', 2, 2] });
  for (const name of PUBLIC) copyFileSync(`${OUT}/types/sdk/client/light/${name}.d.ts`, `${OUT}/${name}.d.ts`);
  rmSync(`${OUT}/types`, { recursive: true });
}
