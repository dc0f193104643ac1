import { literalOf, matcher } from '../../pattern.ts';
import { type Arg, glob, isLiteral, prefixOf, textOf, unknown } from '../../shell/arg.ts';
import { ancestorsOf, collapse, folderOf } from '../../shell/paths.ts';
import { quote } from '../../shell/quote.ts';
import { parseOptions } from '../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../shell/rules/rule.ts';
import { cleanText } from './shells.ts';

const OPTIONS = {
  folder: '--prefix= -C= --dir= --cwd=',
  noHooks: '--ignore-scripts',
  optional: '--if-present',
  other: '-s --silent -q --quiet --loglevel= --color[=] --no-color --foreground-scripts --no-update-notifier --bun',
};

const RUN = new Set(['run', 'run-script', 'rum', 'urn']);
const SHORT_FOR = new Map(Object.entries({ t: 'test', tst: 'test', test: 'test', start: 'start', stop: 'stop' }));
/** pnpm, yarn and bun take any other word for the name of a script. */
const OWN_COMMANDS = new Set(
  `add audit bin cache ci config create dedupe deploy dlx exec fetch global i import info init install link list login
   logout ls node outdated pack patch pm prune publish rebuild remove rm set setup store un uninstall unlink up update
   upgrade version why workspace workspaces x`.split(/\s+/),
);

interface Manifest {
  folder: string;
  fields: Record<string, unknown>;
  scripts: Map<string, string>;
}

export const packageScripts: Rule[] = [
  ...['npm', 'pnpm', 'yarn', 'bun'].map(
    (program): Rule => ({
      programs: [program],
      claims: (args) => scriptCall(program, args) !== undefined,
      apply: runPackageScript,
    }),
  ),
  { programs: ['run-s', 'run-p', 'npm-run-all'], apply: runAll },
  { programs: ['rimraf'], apply: rimraf },
  { programs: ['shx'], apply: (run) => run.exec(run.args.map((arg) => (isLiteral(arg) ? asGlob(arg, run) : arg))) },
];

/** The script that a command line names, and what follows its name. */
function scriptCall(program: string, args: readonly Arg[]): { name: string; rest: readonly Arg[] } | undefined {
  const [first, ...rest] = parseOptions(args, OPTIONS, { stopAtOperand: true, exact: true }).operands;
  if (!isLiteral(first)) return undefined;
  if (RUN.has(first)) {
    const [name, ...others] = parseOptions(rest, OPTIONS, { stopAtOperand: true, exact: true }).operands;
    return isLiteral(name) ? { name, rest: others } : undefined;
  }
  // `bun test` and `bun build` are bun's own.
  if (program === 'bun') return undefined;
  const name = SHORT_FOR.get(first) ?? (program === 'npm' || OWN_COMMANDS.has(first) ? undefined : first);
  return name === undefined ? undefined : { name, rest };
}

function runPackageScript(run: Invocation): void {
  const { program, args } = run;
  const { name, rest } = scriptCall(program, args) as { name: string; rest: readonly Arg[] };
  // npm reads its own options up to `--`; the others pass on all that follows the name.
  const options = parseOptions(program === 'npm' ? args : args.slice(0, args.length - rest.length), OPTIONS, {
    exact: true,
  });
  const passed =
    program === 'npm' ? parseOptions(rest, OPTIONS, { exact: true }).operands : rest.slice(Number(rest[0] === '--'));
  if (options.unknown.length > 0) run.opaque(`no rule knows ${program} ${options.unknown[0]}`);
  // With these options, the script that runs is another package's.
  if (options.unknown.some((option) => /^(?:-[wrF]|--(?:workspaces?|recursive|filter))$/.test(option))) return;

  const manifest = findManifest(run, options.value('folder') ?? '.');
  if (!manifest?.scripts.has(name)) {
    if (manifest && options.has('optional')) return;
    run.opaque(`${program} runs ${name}, which is no script of a package.json that could be read`);
    if (program === 'pnpm' || program === 'yarn') run.exec([name, ...passed]);
    return;
  }
  if (!options.has('noHooks')) runScript(run, manifest, `pre${name}`, []);
  runScript(run, manifest, name, passed);
  if (!options.has('noHooks')) runScript(run, manifest, `post${name}`, []);
}

function runScript(run: Invocation, { folder, fields, scripts }: Manifest, name: string, args: readonly Arg[]): void {
  const text = scripts.get(name);
  if (text === undefined) return;
  const known = new Map([
    ['npm_lifecycle_event', name],
    ['npm_package_name', fields.name],
    ['npm_package_version', fields.version],
    ['INIT_CWD', run.cwd],
  ]);
  const variables = (text.match(/\b(?:npm_\w+|INIT_CWD)\b/g) ?? []).map((variable) => {
    const value = known.get(variable);
    return [variable, typeof value === 'string' ? value : unknown(`$${variable}`)];
  });
  const tail = args.every(isLiteral) ? args.map(quote) : ['"$@"'];
  run.script([text, ...tail].join(' '), {
    cwd: folder,
    env: Object.fromEntries(variables),
    args: ['sh', ...(args.every(isLiteral) ? [] : args)],
    stored: true,
  });
}

/** The nearest package.json at or above a folder. */
export function findManifest(run: Invocation, start: Arg): Manifest | undefined {
  const resolved = run.resolve(start);
  if (!resolved?.startsWith('/')) return undefined;
  const nearest = collapse(resolved);
  const read = (folder: string): string | null | undefined => run.read(`${folder}/package.json`);
  // All the folders above are asked about at once, and only if need be.
  const folders = read(nearest) === null ? ancestorsOf(nearest).reverse() : [nearest];
  const texts = folders.map(read);
  const at = texts.findIndex((text) => text !== null);
  try {
    const fields = JSON.parse(cleanText(texts[at] ?? ''));
    const scripts = Object.entries(fields.scripts ?? {}).filter(
      (entry): entry is [string, string] => typeof entry[1] === 'string',
    );
    return { folder: folders[at] as string, fields, scripts: new Map(scripts) };
  } catch {
    return undefined;
  }
}

function runAll(run: Invocation): void {
  const manifest = findManifest(run, '.');
  const tasks = run.args.filter((arg) => !prefixOf(arg).startsWith('-'));
  if (!manifest || !tasks.every((task) => /^[\w:*.-]+$/.test(isLiteral(task) ? task : (task.pattern ?? '')))) {
    run.opaque(`${run.program} runs scripts that are not known`);
    return;
  }
  for (const task of tasks) {
    const names = [...manifest.scripts.keys()].filter(matcher(textOf(task) ?? (task as { pattern: string }).pattern));
    for (const name of names) run.exec(['npm', 'run', name], { maybe: true });
  }
}

function rimraf(run: Invocation): void {
  const paths = run.args.filter((arg) => !prefixOf(arg).startsWith('-'));
  for (const path of new Set(paths.flatMap((each) => (isLiteral(each) ? [each, asGlob(each, run)] : [each])))) {
    run.change(path, { recursive: true, destroys: true, leaves: 'nothing' });
  }
}

/** Node's tools expand patterns themselves, in a dialect with `**` and braces. */
function asGlob(text: string, run: Invocation): Arg {
  const wide = text.search(/\*\*|[{(]/);
  if (wide < 0) return literalOf(text) === undefined ? glob(text) : text;
  const folder = run.resolve(folderOf(prefixOf(glob(text.slice(0, wide).replace(/[!+@]$/, '')))) || '.');
  return unknown(text, { within: folder === undefined ? undefined : [folder] });
}
