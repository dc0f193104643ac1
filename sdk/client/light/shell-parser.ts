/** Reads POSIX shell far enough to tell which commands a script can run. It throws on what it does not know. */

export interface Simple {
  /** Without their quotes. An expansion is `LIVE` and then its source. */
  words: string[];
  /** The files that it writes by redirection. */
  writes: string[];
  /** The command reads the output of the one before it. */
  piped?: boolean;
  /** For a function's definition, whose name is the one word. */
  body?: Simple[];
}

export const LIVE = '\0';

const KEYWORDS = /^(?:if|then|elif|else|fi|while|until|do|done|!)$/;
const BLANKS = /(?:[ \t]|\\\n)*(?:#.*)?/y;
const REDIRECTION = /\d?(<<-?|[<>]&|>>|<|>\|?)/y;
const OPERATOR = /;;|&&|\|\||[;|\n]/y;

/** Every simple command of a script, those in substitutions too, in the order in which they start. */
export function parseShell(text: string): Simple[] {
  let at = 0;
  let hereDocument: string | undefined;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const found = pattern.exec(text);
    if (found) at = pattern.lastIndex;
    return found;
  };
  const fail = (): never => {
    throw new Error(`its shell is not understood at ${JSON.stringify(text.slice(at, at + 20))}`);
  };

  function expansion(into: Simple[]): string {
    const start = at++;
    if (take(/\(\([\w +$-]*\)\)/y)) return `${LIVE}$n`;
    if (take(/\(/y)) list(into, ')');
    else if (take(/\{[\w@#]+(?::?[-?+]|##?|%%?|(?=\}))/y)) quoted(into, '}');
    else if (!take(/\w+|[@*#?$!]/y)) return text[at] === "'" || text[at] === '{' ? fail() : '$';
    return LIVE + text.slice(start, at);
  }

  function quoted(into: Simple[], end: string): string {
    let word = '';
    while (!text.startsWith(end, at)) {
      const next = text[at];
      if (next === undefined || next === '`') fail();
      if (next === '$') word += expansion(into);
      else word += take(/\\([$`"\\])/y)?.[1] ?? text[at++];
    }
    at += end.length;
    return word;
  }

  function word(into: Simple[]): string {
    const start = at;
    let found = '';
    for (let next = text[at]; next && !' \t\n;&|<>()'.includes(next); next = text[at]) {
      if (next === '$') found += expansion(into);
      else if (take(/"/y)) found += quoted(into, '"');
      else {
        const [, single, escaped, plain] = take(/'([^']*)'|\\(.)|([^\s;&|<>()'"`\\$]+|[^'`])/sy) ?? fail();
        found += single ?? escaped ?? plain;
      }
    }
    return at > start ? found : fail();
  }

  function cases(into: Simple[]): void {
    take(BLANKS);
    word(into);
    if (!take(/\s+in\s+/y)) fail();
    while (!take(/\s*esac\b/y)) {
      take(/\s*\(?/y);
      do word(into);
      while (take(/\s*\|\s*/y));
      if (!take(/\s*\)/y)) fail();
      list(into, ';;');
    }
  }

  function list(into: Simple[], end: string): void {
    let command: Simple = { words: [], writes: [] };
    const close = (piped = false): void => {
      if (command.words.length + command.writes.length > 0) into.push(command);
      command = { words: [], writes: [], piped };
    };
    for (take(BLANKS); at < text.length; take(BLANKS)) {
      const isStart = command.words.length === 0;
      if (text.startsWith(end, at) && (end !== '}' || isStart)) {
        at += end.length;
        close();
        return;
      }
      const [operator] = take(OPERATOR) ?? [];
      const [, redirection] = (!operator && take(REDIRECTION)) || [];
      if (operator) {
        close(operator === '|');
        if (operator === '\n' && hereDocument) quoted(into, `\n${hereDocument}`);
        if (operator === '\n') hereDocument = undefined;
      } else if (redirection) {
        take(BLANKS);
        const file = word(into);
        if (redirection.startsWith('<<')) hereDocument = file;
        else if (redirection === '<') into.push({ words: ['cat', file], writes: [] });
        else if (redirection.startsWith('>') && !(redirection === '>&' && /^\d$/.test(file))) command.writes.push(file);
      } else if (!isStart) command.words.push(word(into));
      else {
        const [, name, opening] = take(/(?:(\w+)\(\)\s*)?(\(|\{(?=\s))/y) ?? [];
        const body = name ? [] : into;
        if (opening) list(body, opening === '(' ? ')' : '}');
        else if (take(/case(?=\s)/y)) cases(into);
        else if (!take(/do(?=\s)/y)) {
          const first = word(into);
          if (!KEYWORDS.test(first)) command.words.push(first);
        }
        if (name) into.push({ words: [name], writes: [], body });
      }
    }
    if (end !== LIVE) fail();
    close();
  }

  const commands: Simple[] = [];
  if (text.includes(LIVE)) fail();
  list(commands, LIVE);
  return commands;
}
