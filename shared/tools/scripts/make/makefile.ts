import { LIMITS } from '../../../shell/limits.ts';
import { cleanText } from '../shells.ts';
import type { Macros } from './macros.ts';

export interface Target {
  prerequisites: string[];
  recipe: string[];
}

/** What reading a makefile needs from outside it. */
export interface Reader {
  read(path: string): string | null | undefined;
  /** Reports a part of the makefile that was skipped. */
  skipped(what: string): void;
}

const MOST_INCLUDES = 32;
const ASSIGNMENT = /^(?:(export|override)\s+)?([\w.-]+)\s*(:{0,3}=|[?+!]=)\s*(.*)$/s;
const CONDITION = /^(ifeq|ifneq|ifdef|ifndef)\b\s*(.*)$/s;
/** These special targets change how recipes run. */
const UNFOLLOWED = /^\.(?:ONESHELL|SECONDEXPANSION|EXPORT_ALL_VARIABLES|DEFAULT)$/;

/** The explicit rules of a makefile and of those that it includes. Its variables go into `macros`. */
export class Makefile {
  readonly targets = new Map<string, Target>();
  firstGoal: string | undefined;
  #includes = 0;

  constructor(
    private readonly macros: Macros,
    private readonly reader: Reader,
  ) {}

  parse(text: string): void {
    /** One entry for each open conditional: whether its current arm applies, and whether an earlier one did. */
    const arms: { applies: boolean | undefined; taken: boolean | undefined }[] = [];
    let current: Target[] = [];
    let defining = false;
    for (const raw of cleanText(text).split(/(?<!\\)\n/)) {
      const inRecipe = raw.startsWith('\t') && current.length > 0;
      const line = inRecipe
        ? ''
        : raw
            .replaceAll('\\\n', ' ')
            .replace(/(?<!\\)#.*/s, '')
            .trimStart();
      const arm = arms.at(-1);
      if (defining) defining = !/^\s*endef\b/.test(raw);
      else if (CONDITION.test(line)) {
        const applies = this.#holds(line);
        if (arms.push({ applies, taken: applies }) > LIMITS.nesting) break;
      } else if (arm && /^else\b/.test(line)) {
        const own = CONDITION.test(line.slice(4).trim()) ? this.#holds(line.slice(4).trim()) : true;
        arm.applies = arm.taken === true || own === false ? false : arm.taken === false ? own : undefined;
        arm.taken = arm.taken || own || (arm.taken === false ? own : undefined);
      } else if (/^endif\b/.test(line)) arms.pop();
      else if (arms.some(({ applies }) => applies === false)) continue;
      else if (inRecipe) for (const target of current) target.recipe.push(raw.slice(1));
      else if (/^(?:override\s+|export\s+)?define\s/.test(line)) {
        this.macros.forget(/define\s+([\w.-]*)/.exec(line)?.[1] ?? '');
        defining = true;
      } else if (line.trim() !== '')
        current = this.#statement(
          line,
          arms.every(({ applies }) => applies),
        );
    }
    if (arms.length > 0) this.reader.skipped('a conditional that does not end');
  }

  /** Reads a line that is no recipe, and returns the targets whose recipe may follow. */
  #statement(line: string, sure: boolean): Target[] {
    const [, keyword, name, operator, value] = ASSIGNMENT.exec(line) ?? [];
    if (name !== undefined) {
      this.macros.assign(name, operator as string, value as string, keyword);
      if (!sure) this.macros.forget(name);
      return [];
    }
    const [directive = '', ...words] = line.trim().split(/\s+/);
    if (/^(?:-|s)?include$/.test(directive)) this.#include(words.join(' '), directive === 'include');
    else if (directive === 'export' && words.length > 0) for (const word of words) this.macros.exported.add(word);
    else return this.#rule(line);
    return [];
  }

  #rule(line: string): Target[] {
    const semicolon = line.indexOf(';');
    const head = this.macros.expand(semicolon < 0 ? line : line.slice(0, semicolon));
    const [names, prerequisites, ...more] = head?.split(/::?/) ?? [];
    if (names === undefined || prerequisites === undefined || more.length > 0 || prerequisites.includes('=')) {
      if (head?.trim() !== '') this.reader.skipped('a line of the makefile');
      // The recipe that may follow belongs to no target that is known.
      return [{ prerequisites: [], recipe: [] }];
    }
    return (names.match(/\S+/g) ?? []).map((name) => {
      if (UNFOLLOWED.test(name)) this.reader.skipped(name);
      if (!/^\.|%/.test(name)) this.firstGoal ??= name;
      const target = this.targets.get(name) ?? { prerequisites: [], recipe: [] };
      for (const word of prerequisites.match(/[^\s|]+/g) ?? []) target.prerequisites.push(word);
      if (semicolon >= 0) target.recipe.push(line.slice(semicolon + 1));
      this.targets.set(name, target);
      return target;
    });
  }

  #include(names: string, required: boolean): void {
    for (const path of (this.macros.expand(names) ?? '*').match(/\S+/g) ?? []) {
      const text = /[*?[]/.test(path) || ++this.#includes > MOST_INCLUDES ? undefined : this.reader.read(path);
      if (typeof text === 'string') this.parse(text);
      else if (text === undefined || required) {
        this.reader.skipped('an included makefile');
        this.macros.incomplete = true;
      }
    }
  }

  #holds(line: string): boolean | undefined {
    const [, keyword = '', test = ''] = CONDITION.exec(line) ?? [];
    const [, left, right] = keyword.endsWith('def')
      ? ['', `$(${test.trim()})`, '']
      : (/^\(([^,]*),([^,]*)\)\s*$/.exec(test) ?? []);
    const [a, b] = [left, right].map((side) => (side === undefined ? undefined : this.macros.expand(side.trim())));
    return a === undefined || b === undefined ? undefined : (a === b) === (keyword === 'ifeq' || keyword === 'ifndef');
  }
}
