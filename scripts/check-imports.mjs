// Checks that imports point down the layers and form no circle, and that only entry points read the process.
// docs/internals/architecture.md has the reasons.
import { readdirSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { transformSync } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

/** From the top down. A file imports only from its own layer, and from those below it. */
const LAYERS = {
  shared: [
    ['planner'],
    ['kinds', 'tools'],
    ['shell', 'doors'],
    ['protocol', 'format', 'privacy', 'lists.ts', 'pattern.ts'],
  ],
  sdk: [['index.ts', 'cli', 'resident'], ['integrations'], ['core'], ['kinds'], ['vault'], ['system'], ['client']],
};
const PAGE = 'functions/console/page/';
const ENTRY_POINTS = [
  'sdk/index.ts',
  'sdk/client/light/index.ts',
  'sdk/client/light/exec.ts',
  'sdk/cli/main.ts',
  'sdk/integrations/browser/init-page.ts',
  'sdk/system/watch/node/main.ts',
];
const IMPORT = /(?:^(?:import|export)\s+(type\s)?[^;'"]*?from\s+|^import\s+|\b(import)\(\s*)'([^']+)'/gm;

/** Each gives the fault of one import, if it has one. `to` is a path in the project, or the name of a package. */
const RULES = [
  ({ from, to }) => from.startsWith('shared/') && /^(sdk|functions)\//.test(to) && 'shared/ imports neither side',
  ({ from, to }) => from.startsWith('shared/') && isBuiltin(to) && 'shared/ uses no Node API',
  ({ from, to }) => from.startsWith('functions/') && to.startsWith('sdk/') && 'the service never imports the client',
  ({ from, to, lazy }) =>
    from.startsWith('sdk/') &&
    to.startsWith('functions/') &&
    !(lazy && to === 'functions/node.ts') &&
    'the client only loads functions/node.ts, and lazily',
  ({ from, to, types }) =>
    from.startsWith('sdk/client/') &&
    !to.startsWith('sdk/client/') &&
    !types &&
    !(from.startsWith('sdk/client/light/') && to.startsWith('shared/') && !to.startsWith('shared/planner/')) &&
    'sdk/client takes only types from outside, and its light SDK no planner',
  ({ from, to }) =>
    from.startsWith(PAGE) !== to.startsWith(PAGE) &&
    to.startsWith('functions/') &&
    "the console's page and the service meet only in the API",
  ({ from, to }) => sideOf(from) === sideOf(to) && layerOf(to) < layerOf(from) && 'it points up the layers',
  ({ from, to }) =>
    from.startsWith('shared/planner/') &&
    /^shared\/kinds\/[\w-]+\//.test(to) &&
    'the planner knows kinds only through their registry',
  ({ from, to }) =>
    kindOf(to) &&
    kindOf(to) !== kindOf(from) &&
    to !== `${kindOf(to)}index.ts` &&
    'a kind is used through its index.ts',
  ({ from, to }) => from.startsWith('sdk/kinds/common/') && kindOf(to) && 'what kinds have in common imports no kind',
  ({ to }) => /^(test|scripts|\.\.)\//.test(to) && 'source imports only source',
];

const kindOf = (file) => /^sdk\/kinds\/(?!common\/)[\w-]+\//.exec(file)?.[0];
const sideOf = (file) => file.split('/')[0];
const layerOf = (file) => LAYERS[sideOf(file)]?.findIndex((layer) => layer.includes(file.split('/')[1])) ?? 0;

/** What each file imports, also for its types or lazily. */
const imports = new Map();

const sources = ['shared', 'functions', 'sdk'].flatMap((folder) =>
  readdirSync(folder, { recursive: true }).flatMap((name) =>
    /(?<!\.d)\.tsx?$/.test(name) ? path.join(folder, name) : [],
  ),
);

const faults = sources.flatMap((from) => {
  const text = readFileSync(from, 'utf8');
  if (layerOf(from) < 0) return `${from}: it is in no layer`;
  imports.set(from, []);
  const found = [...text.matchAll(IMPORT)].flatMap(([, types, lazy, name]) => {
    const to = name.startsWith('.') ? path.join(path.dirname(from), name) : name;
    imports.get(from).push(to);
    return RULES.map((rule) => rule({ from, to, types, lazy })).flatMap((fault) =>
      fault ? `${from}: ${name}: ${fault}` : [],
    );
  });
  // Replacing finds the real uses, and none in a comment or a string.
  const define = { 'process.env': 'READS_THE_PROCESS', 'process.cwd': 'READS_THE_PROCESS' };
  const reads =
    !ENTRY_POINTS.includes(from) &&
    transformSync(text, { loader: path.extname(from).slice(1), define }).code.includes('READS_THE_PROCESS');
  return reads ? [...found, `${from}: only entry points read process.env and process.cwd()`] : found;
});

const finished = new Set();
function findCircles(file, trail) {
  if (trail.includes(file)) faults.push(`a circle: ${[...trail.slice(trail.indexOf(file)), file].join(' > ')}`);
  if (trail.includes(file) || finished.has(file)) return;
  for (const next of new Set(imports.get(file))) findCircles(next, [...trail, file]);
  finished.add(file);
}
for (const file of sources) findCircles(file, []);

for (const fault of faults) console.error(fault);
console.log(`Checked the imports of ${sources.length} files: ${faults.length} faults.`);
process.exitCode = faults.length > 0 ? 1 : 0;
