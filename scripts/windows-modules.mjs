// An esbuild plug-in. On Windows it gives the project's own files the modules of sdk/system/os/windows/modules.ts, which
// translate paths. On other systems they get Node's own, unchanged.
import path from 'node:path';

const STAND_INS = path.resolve(import.meta.dirname, '../sdk/system/os/windows/modules.ts');
const MODULES = /^(?:node:(?:fs|fs\/promises|path|child_process|os|url)|libsql)$/;
const KEEPS_THE_REAL_ONES = /[\\/](?:node_modules|sdk[\\/]system[\\/]os)[\\/]/;
const PROJECT = path.resolve(import.meta.dirname, '..');
// libsql has no build for Windows on Arm, so there it is not even loaded.
const SQLITE = `import { NodeDatabase } from ${JSON.stringify(STAND_INS)};
export default process.platform === 'win32' ? NodeDatabase : require('libsql');`;

export const windowsModules = {
  name: 'windows-modules',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: MODULES }, ({ path: name, importer, namespace }) =>
      namespace === 'file' && !KEEPS_THE_REAL_ONES.test(importer.slice(PROJECT.length))
        ? { path: name, namespace: 'windows' }
        : undefined,
    );
    onLoad({ filter: /./, namespace: 'windows' }, async ({ path: name }) => {
      if (name === 'libsql') return { contents: SQLITE, resolveDir: PROJECT };
      const members = Object.keys(await import(name)).filter((key) => key !== 'default');
      const contents = [
        `import real from '${name}';`,
        `import { ${/\w+(?=\/|$)/.exec(name)} as standIn } from ${JSON.stringify(STAND_INS)};`,
        "const module = process.platform === 'win32' ? standIn(real) : real;",
        'export default module;',
        // Only the members that are used are read, since some load more of Node.
        'const member = (name) => module[name];',
        ...members.map((key) => `export const ${key} = /* @__PURE__ */ member('${key}');`),
      ];
      return { contents: contents.join('\n'), resolveDir: PROJECT };
    });
  },
};
