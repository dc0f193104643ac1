import { type AnyNode, parseExpressionAt } from 'acorn';
import { collapse } from '../../shell/paths.ts';

/** A setting as far as it is known without running anything. `null` is unset, and `undefined` is not known. */
export type Setting = string | null | undefined | { [key: string]: Setting };

/** A file of Python or JavaScript. Python's dictionaries, calls and strings parse as JavaScript once they are respelled. */
export interface Code {
  path: string;
  text: string;
}

/** Where an expression starts. */
interface Site {
  code: Code;
  at: number;
  /** The expression is inside a block, so it may not run. */
  conditional: boolean;
}

const MOST_STEPS = 5000;
/** Looking up a name searches every file. */
const STEPS_A_NAME = 25;
const STRING = String.raw`"(?:[^"\\\n]|\\[^])*"|'(?:[^'\\\n]|\\[^])*'`;
const PYTHON = new RegExp(
  String.raw`(^[ \t]*(?:if\b[^#\n]*|else *):)(?= *(?:#|$))|"""[^]*?"""|'''[^]*?'''|\b([fr])(${STRING})|${STRING}|#.*|\*\*|@|\\\r?\n|\bdefault(?=\s*=)|\b(?:or|if|else|and|not|is)\b`,
  'gm',
);
const TYPESCRIPT = new RegExp(
  String.raw`${STRING}|\/\/.*|\/\*[^]*?\*\/|(?<=[\w\])])!(?!=)|\s(?:as|satisfies) [\w.]+`,
  'g',
);
/** `^` stands for each operator that is not worked out. To JavaScript `default` is no name. */
const RESPELLED: Readonly<Record<string, string>> = {
  or: '||',
  default: 'otherwise',
  '**': '...',
  '@': ';',
  not: '',
  if: '^',
  else: '^',
  and: '^',
  is: '^',
};

const READS_VARIABLE =
  /^(?:(?:os\.)?(?:environ\.get|getenv)|(?:decouple\.)?config|env(?:\.(?:str|int|db|db_url|dj_db_url))?)$/;
const ENVIRONMENT = /^(?:(?:os\.)?environ|process\.env|Bun\.env)$/;
const PASSES_ON =
  /^(?:str|int|Number|String|parseInt|defineConfig|DataSource|(?:pathlib\.)?Path|os\.path\.(?:abs|real|norm)path|dj_database_url\.parse)$/;

export function codeOf(path: string, text: string): Code {
  if (!path.endsWith('.py'))
    return { path, text: text.replace(TYPESCRIPT, (found) => (/^["']/.test(found) ? found : ' ')) };
  const respell = (found: string, block?: string, prefix?: string, string = ''): string => {
    if (prefix === 'f') return `\`${string.slice(1, -1).replace(/[`$]/g, '\\$&').replaceAll('{', '${')}\``;
    if (prefix === 'r') return JSON.stringify(string.slice(1, -1));
    if (block || /^(?:"""|''')/.test(found)) return ';';
    return /^["']/.test(found) ? found : (RESPELLED[found] ?? '');
  };
  return { path, text: text.replace(PYTHON, respell) };
}

/** Works out the values in some files of settings, which run one after another. */
export class SettingsCode {
  #steps = 0;

  constructor(
    private readonly files: readonly Code[],
    private readonly variable: (name: string) => string | null | undefined,
  ) {}

  /** The value behind each match that may be the last to run. */
  after(pattern: RegExp): Setting[] {
    return this.#sites(pattern).map((site) => this.#at(site));
  }

  #sites(pattern: RegExp, before?: Site): Site[] {
    const files = before ? this.files.slice(0, this.files.indexOf(before.code) + 1) : this.files;
    const all = files.flatMap((code) =>
      Array.from(code.text.matchAll(pattern), ({ 0: found, index }) => ({
        code,
        at: index + found.length,
        conditional: index > 0 && code.text[index - 1] !== '\n' ? true : /^\s/.test(found),
      })),
    );
    const earlier = all.filter(({ code, at }) => code !== before?.code || at < before.at);
    return earlier.slice(
      Math.max(
        0,
        earlier.findLastIndex(({ conditional }) => !conditional),
      ),
    );
  }

  #at(site: Site): Setting {
    try {
      return this.#value(parseExpressionAt(site.code.text, site.at, { ecmaVersion: 'latest' }), site);
    } catch (error) {
      if (error instanceof SyntaxError || error instanceof RangeError) return undefined;
      throw error;
    }
  }

  #value(node: AnyNode | null | undefined, site: Site): Setting {
    if (!node || this.#steps++ > MOST_STEPS) return undefined;
    const value = (inner?: AnyNode | null): Setting => this.#value(inner, site);
    switch (node.type) {
      case 'Literal':
        return node.value === null ? null : String(node.value);
      case 'TemplateLiteral':
        return joined(
          node.quasis.flatMap((part, at) => [part.value.cooked, part.tail ? '' : value(node.expressions[at])]),
          '',
        );
      case 'Identifier':
        return this.#named(node.name, site);
      case 'SequenceExpression':
        return value(node.expressions[0]);
      case 'ObjectExpression': {
        const fields: Record<string, Setting> = Object.create(null);
        for (const field of node.properties) {
          if (field.type === 'SpreadElement') {
            const more = value(field.argument);
            if (typeof more !== 'object') return undefined;
            Object.assign(fields, more);
          } else
            fields[String(field.key.type === 'Identifier' ? field.key.name : value(field.key))] = value(field.value);
        }
        return fields;
      }
      case 'LogicalExpression': {
        const left = node.operator === '&&' ? undefined : value(node.left);
        return left === null || (left === '' && node.operator === '||') ? value(node.right) : left;
      }
      case 'BinaryExpression':
        if (node.operator !== '+' && node.operator !== '/') return undefined;
        return node.operator === '+'
          ? joined([value(node.left), value(node.right)], '')
          : pathOf([value(node.left), value(node.right)]);
      case 'MemberExpression': {
        const key = node.computed ? value(node.property) : spelling(node.property, site);
        if (typeof key !== 'string') return undefined;
        if (ENVIRONMENT.test(spelling(node.object, site))) return this.variable(key);
        const whole = value(node.object);
        if (typeof whole === 'string') return key === 'parent' ? parentOf(whole) : undefined;
        return whole?.[key];
      }
      case 'CallExpression':
      case 'NewExpression':
        return this.#call(node.callee, node.arguments, site);
      default:
        return undefined;
    }
  }

  #named(name: string, site: Site): Setting {
    if (name === '__file__') return site.code.path;
    if (name === '__dirname') return parentOf(site.code.path);
    if (name === 'None' || name === 'undefined') return null;
    this.#steps += STEPS_A_NAME;
    const [only, ...more] = this.#sites(assignmentTo(name.replaceAll('$', '\\$')), site);
    return only && more.length === 0 ? this.#at(only) : undefined;
  }

  #call(callee: AnyNode, given: AnyNode[], site: Site): Setting {
    const name = spelling(callee, site);
    const keyword = (word: string): AnyNode | undefined =>
      given.flatMap((each) =>
        each.type === 'AssignmentExpression' && spelling(each.left, site) === word ? each.right : [],
      )[0];
    const plain = given.filter(({ type }) => type !== 'AssignmentExpression');
    const value = (node?: AnyNode): Setting => this.#value(node, site);
    const variable = (which: Setting, otherwise?: AnyNode): Setting => {
      const found = typeof which === 'string' ? this.variable(which) : undefined;
      return found === null && otherwise ? value(otherwise) : found;
    };
    if (name === 'dj_database_url.config' || (name === 'env.db' && plain.length === 0)) {
      const which = plain[0] ?? keyword('env');
      return variable(which ? value(which) : 'DATABASE_URL', keyword('otherwise'));
    }
    if (READS_VARIABLE.test(name)) return variable(value(plain[0]), keyword('otherwise') ?? plain[1]);
    if (PASSES_ON.test(name)) return value(plain[0]);
    if (/^(?:os\.)?path\.(?:join|resolve)$/.test(name)) return pathOf(plain.map(value));
    if (name === 'os.path.dirname') {
      const path = value(plain[0]);
      return typeof path === 'string' ? parentOf(path) : undefined;
    }
    return callee.type === 'MemberExpression' && /\.(?:resolve|absolute)$/.test(name)
      ? value(callee.object)
      : undefined;
  }
}

/** Matches up to the value, in either language. `name` is a pattern. */
export function assignmentTo(name: string): RegExp {
  return new RegExp(String.raw`^[ \t]*(?:(?:export|const|let|var) +)*${name}(?: *:[^=\n]+)? *=(?!=)`, 'gm');
}

export function parentOf(path: string): string {
  return collapse(`${path}/..`);
}

function spelling({ start, end }: AnyNode, { code }: Site): string {
  return code.text.slice(start, end);
}

function joined(parts: Setting[], separator: string): Setting {
  if (parts.some((part) => part !== null && typeof part !== 'string')) return undefined;
  return parts.includes(null) ? null : parts.join(separator);
}

/** An absolute part takes the place of those before it. */
function pathOf(parts: Setting[]): Setting {
  const start = parts.findLastIndex((part) => typeof part === 'string' && part.startsWith('/'));
  const path = joined(parts.slice(Math.max(0, start)), '/');
  return typeof path === 'string' && start >= 0 ? collapse(path) : path;
}
