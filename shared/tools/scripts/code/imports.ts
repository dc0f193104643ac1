import { collapse, folderOf } from '../../../shell/paths.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import { cleanText } from '../shells.ts';
import type { Code } from './operations.ts';

const MOST_IMPORTS = 24;
const PYTHON = /(?:^|;)[ \t]*(?:from[ \t]+(\w[\w.]*)[ \t]+import\b|import[ \t]+(\w[\w., \t]*))/gm;
const NODE = /\b(?:from|import|require)[ \t]*\(?[ \t]*(['"])(\.\.?\/[^'"\n]{1,200})\1/g;
/** Standard modules that need no lookup. A project file with such a name would break Python itself. */
const STANDARD = /^(?:os|sys|re|json|shutil|pathlib|subprocess|time|datetime|typing|glob|argparse|collections)\b/;

/** The project's own modules that some code imports directly. */
export function importedBy({ language, text, file }: Code, run: Invocation): Code[] {
  const folder = file === undefined ? '' : folderOf(file);
  const imports = language === 'python' ? pythonFiles(text) : nodeFiles(text);
  return imports.slice(0, MOST_IMPORTS).flatMap((candidates) => {
    // All are asked for at once, so that they cost one round of questions.
    const found = candidates.map((name) => ({ path: folder + name, text: run.read(folder + name) }));
    const { path, text: source } = found.find((one) => typeof one.text === 'string') ?? {};
    const whole = path && run.resolve(path);
    return whole && source
      ? [{ language, text: cleanText(source), file: collapse(whole), args: [], imported: true }]
      : [];
  });
}

/** For each import, the files that it may mean. */
function pythonFiles(text: string): string[][] {
  const names = [...text.matchAll(PYTHON)].flatMap(([, from, list = '']) => from ?? list.split(','));
  const modules = names.map((name) => name.trim().replace(/\s.*/, '')).filter((name) => name && !STANDARD.test(name));
  return [...new Set(modules)]
    .map((name) => name.replaceAll('.', '/'))
    .map((path) => [`${path}.py`, `${path}/__init__.py`]);
}

function nodeFiles(text: string): string[][] {
  const names = new Set(Array.from(text.matchAll(NODE), ([, , name = '']) => name));
  return [...names].flatMap((name) => {
    if (/\.[cm]?[jt]sx?$/.test(name)) return [[name]];
    return name.endsWith('.json') ? [] : [[`${name}.js`, `${name}.ts`, `${name}/index.js`]];
  });
}
