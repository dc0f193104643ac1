import { type Arg, isLiteral, textOf } from '../../../shell/arg.ts';
import { folderOf } from '../../../shell/paths.ts';
import type { Change, Invocation } from '../../../shell/rules/rule.ts';
import { type Call, CodeReader, isChoice, type Known, type Scope } from './expressions.ts';
import { mentionBuilt, type Use } from './mentions.ts';
import type { Language } from './tokens.ts';

const LONGEST = 1 << 16;
/** Calls that the rounds of all loops may add, so that nested loops do not multiply the work. */
const MOST_ROUNDS = 2000;
const WRITE: Change = { follow: true };
const TREE: Change = { recursive: true };
/** Methods of `os.environ`, which are no variables. */
const MAPPING_METHOD = /^(?:get|copy|items|keys|values|pop|setdefault|update)$/;
const MOVED: Change = { ...TREE, moved: true };
const METADATA: Change = { metadata: true, follow: true };

/** What a function does to each of its arguments, by the end of its name. `null` only reads. */
const OPERATIONS: Record<Language, readonly [name: RegExp, ...changes: (Change | null)[]][]> = {
  python: [
    [/(?:^|\.)rmtree$/, TREE],
    [/^(?:(?:os|Path)\.)?(?:unlink|rmdir|mkdir|makedirs|removedirs)$|^(?:os\.)?remove$/, {}],
    [/^Path\.(?:write_text|write_bytes|touch)$|^os\.truncate$/, WRITE],
    [/^(?:(?:os|Path)\.)?renames?$|^os\.replace$/, MOVED, MOVED],
    [/^(?:os|Path|shutil)\.(?:chmod|chown|utime)$/, METADATA],
    [/^(?:shutil\.)?copytree$/, null, { ...TREE, ...WRITE }],
    [/^(?:shutil\.)?copyfile$/, null, WRITE],
    [/^os\.(?:sym)?link$/, null, {}],
    [/\.(?:to_csv|to_json|to_parquet|to_excel|to_pickle|savefig)$/, WRITE],
  ],
  node: [
    [/(?:^|\.)(?:rm|rmdir|emptyDir)(?:Sync)?$|(?:^|\.)removeSync$|^fse?\.remove$/, TREE],
    [/(?:^|\.)(?:unlink|mkdir)(?:Sync)?$/, {}],
    [/(?:^|\.)(?:writeFile|appendFile|truncate|createWriteStream|outputFile|writeJson)(?:Sync)?$|^Bun\.write$/, WRITE],
    [/(?:^|\.)rename(?:Sync)?$/, MOVED, MOVED],
    [/(?:^|\.)(?:chmod|chown|utimes)(?:Sync)?$/, METADATA],
    [/(?:^|\.)copyFile(?:Sync)?$/, null, WRITE],
    [/(?:^|\.)cp(?:Sync)?$/, null, { ...TREE, ...WRITE }],
    [/(?:^|\.)(?:sym)?link(?:Sync)?$/, null, {}],
  ],
};

/** Functions that place a file as the shell's tools do: inside the destination, if that is a folder. */
const LIKE_TOOLS = new Map(Object.entries({ 'shutil.move': 'mv', 'shutil.copy': 'cp', 'shutil.copy2': 'cp' }));
const UNCHANGED = /(?:^|\.)(?:str|String|fspath|abspath|realpath|normpath|normalize|absolute|as_posix|toString)$/;
const LISTS = /(?:^|\.)(?:walk|listdir|scandir|iterdir|rglob|(?:readdir|opendir)(?:Sync)?)$/;

export interface Code {
  language: Language;
  text: string;
  /** The file that the code is from, if any. */
  file?: string;
  args: readonly Arg[];
}

/** Names the files that code changes through plain calls on paths that can be worked out. It finds nothing else. */
export function readCode(code: Code, run: Invocation): void {
  new CodeReader(code.text, code.language, new Operations(code, run)).readAll();
  run.mentionIn(code.text);
}

class Operations implements Scope {
  readonly #variables = new Map<string, Known>();
  /** The code's working folder, relative to the command's own. */
  #cwd: string | undefined = '.';
  #rounds = 0;
  readonly #escaped = new Set<Known>();

  constructor(
    private readonly code: Code,
    private readonly run: Invocation,
  ) {}

  lookUp(name: string): Known {
    const { language, file, args } = this.code;
    if (this.#variables.has(name)) return this.#variables.get(name);
    const variable = /^(?:os\.environ|process\.env)\.(\w+)$/.exec(name)?.[1];
    if (variable && !MAPPING_METHOD.test(variable)) return this.run.expands(variable) ?? undefined;
    const position = /^(?:sys|process)\.argv\.(\d)$/.exec(name)?.[1];
    if (position) {
      const at = Number(position) - (language === 'node' && file ? 2 : 1);
      return args.slice(0, at).every(isLiteral) ? textOf(args[at]) : undefined;
    }
    if (name === '__file__' || name === '__filename') return file;
    return name === '__dirname' || name === 'import.meta.dirname' ? file && dirname(file) : { name };
  }

  assign(name: string, value: Known): void {
    this.#variables.set(name, value);
  }

  escape(value: Known): void {
    if (typeof value === 'string') this.#mention(value, 'value');
    if (typeof value !== 'object' || 'name' in value || this.#escaped.has(value)) return;
    this.#escaped.add(value);
    for (const each of isChoice(value) ? value.oneOf : value) this.escape(each);
  }

  call(call: Call): Known {
    const choice = call.args.find(isChoice);
    if (choice) {
      const round = (item: Known): Known =>
        this.call({ ...call, args: call.args.map((arg) => (arg === choice ? item : arg)) });
      return this.#affords(choice.oneOf.length * call.args.length)
        ? { oneOf: choice.oneOf.map(round) }
        : round(undefined);
    }
    const value = this.#evaluate(call);
    if (value !== undefined) return typeof value === 'string' && value.length > LONGEST ? undefined : value;
    this.#mentionArguments(call);
    this.#perform(call);
    return undefined;
  }

  #affords(rounds: number): boolean {
    this.#rounds += rounds;
    return this.#rounds <= MOST_ROUNDS;
  }

  /** A path that is put together, as from the home folder, shows nowhere in the text. */
  #mentionArguments({ name, args, keywords }: Call): void {
    const [first, second] = args;
    if (typeof first === 'string' && name === '+') this.#mention(first, 'start');
    else if (typeof first === 'string' && LISTS.test(name)) this.#mention(first, 'listed');
    else if (typeof first === 'string' && name === 'Path.glob')
      this.#mention(`${first}/${typeof second === 'string' ? second : '*'}`, 'value');
    else if (/(?:^|\.)(?:join|joinpath|resolve|Path)$/.test(name) && typeof first === 'string') {
      const known = args.slice(
        0,
        args.findIndex((arg) => typeof arg !== 'string'),
      );
      this.#mention(known.join('/'), 'value');
    } else for (const arg of [...args, ...keywords.values()]) this.escape(arg);
  }

  #mention(text: string, use: Use): void {
    const path = this.#path(text);
    if (path !== undefined) mentionBuilt(path, use, this.run);
  }

  #evaluate({ name, args }: Call): Known {
    const [first, second] = args;
    const home = (): string | undefined => this.run.env('HOME') ?? undefined;
    if (/(?:^|\.)homedir$|(?:^|\.)Path\.home$/.test(name)) return home();
    if (/^os\.getcwd$|^process\.cwd$|(?:^|\.)Path\.cwd$/.test(name)) return this.#cwd && this.run.resolve(this.#cwd);
    if (typeof first !== 'string') return undefined;
    if (name === 'require' || name === '__import__') return { name: first.replace(/^node:/, '') };
    if (/^os\.(?:getenv|environ\.get)$/.test(name)) {
      const value = this.run.expands(first);
      return value === null ? second : value;
    }
    if (name === '%' || name === 'Path.format') return filledIn(first, args.slice(1).flat());
    if (!args.every((arg) => typeof arg === 'string')) return undefined;
    if (/(?:^|\.)expandvars$/.test(name))
      return first.replace(/\$\{?(\w+)\}?/g, (spelled, variable: string) => this.run.expands(variable) ?? spelled);
    if (name === 'Path.with_name') return `${dirname(first)}/${second}`;
    if (name === '+') return args.join('');
    if (/(?:^|\.)expanduser$/.test(name)) return /^~(?:\/|$)/.test(first) ? home()?.concat(first.slice(1)) : first;
    if (/(?:^|\.)dirname$/.test(name)) return dirname(first);
    if (UNCHANGED.test(name)) return first;
    const joins = /(?:^|\.)join$/.test(name) && (args.length > 1 || /^(?:os\.)?(?:path\.)?join$/.test(name));
    if (joins && this.code.language === 'node') return args.join('/');
    if (!joins && !/^\/$|(?:^|\.)(?:Path|joinpath|resolve)$/.test(name)) return undefined;
    return args
      .slice(
        Math.max(
          args.findLastIndex((arg) => arg.startsWith('/')),
          0,
        ),
      )
      .join('/');
  }

  #perform({ name, args, keywords }: Call): void {
    const { run } = this;
    const [first, second] = args;
    const tool = LIKE_TOOLS.get(name);
    if (/^(?:os|process)\.chdir$/.test(name)) this.#cwd = this.#path(first);
    else if (tool) {
      if (this.#cwd && typeof first === 'string' && typeof second === 'string')
        run.exec([tool, '--', first, second], { cwd: this.#cwd, maybe: true });
    } else if (/(?:^|\.)open(?:Sync)?$/.test(name)) {
      const mode = keywords.get('mode') ?? second;
      if (typeof mode === 'string' && /^[rwaxbts+]+$/.test(mode) && /[wax+]/.test(mode)) this.#change(first, WRITE);
    } else {
      const [, ...changes] = OPERATIONS[this.code.language].find(([pattern]) => pattern.test(name)) ?? [];
      for (const [at, how] of changes.entries()) if (how) this.#change(args[at], how);
    }
  }

  #change(value: Known, how: Change): void {
    const path = this.#path(value);
    if (path !== undefined) this.run.change(path, how);
  }

  #path(value: Known): string | undefined {
    if (typeof value !== 'string') return undefined;
    return value.startsWith('/') || this.#cwd === '.' ? value : this.#cwd && `${this.#cwd}/${value}`;
  }
}

/** Python's `%s` and `{}`, if there is a text for each. */
function filledIn(template: string, values: readonly Known[]): string | undefined {
  const pieces = template.split(/%s|\{\}/, values.length + 2);
  if (pieces.length !== values.length + 1 || !values.every((value) => typeof value === 'string')) return undefined;
  return pieces.reduce((text, piece, at) => text + values[at - 1] + piece);
}

function dirname(path: string): string {
  return folderOf(path).replace(/(?<=.)\/$/, '') || '.';
}
