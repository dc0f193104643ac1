import { type Arg, isLiteral, join } from '../../../shell/arg.ts';
import { doubtStartupFile, understood } from '../../../shell/rules/arguments.ts';
import { parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { unreadable } from '../statement.ts';
import type { Token } from '../tokens.ts';
import { reportEffects, Script } from './script.ts';

const SQLITE = {
  command: '-cmd=',
  init: '-init=',
  reads: '-readonly',
  stops: '-version -help',
  other: `-ascii -bail -batch -box -column -csv -echo -header -headers -noheader -html -interactive -json -line -list -markdown
    -nofollow -quote -safe -stats -table -tabs -newline= -nullvalue= -separator=`,
};

const SHOWING =
  /^(?:#|\.(?:bail|changes|databases|dbinfo|dump|echo|eqp|exit|explain|fullschema|headers?|help|indexes|indices|mode|nullvalue|print|quit|schema|separator|show|stats|tables?|timeout|timer|version|width)\b)/;

export const sqlite: Rule = { programs: ['sqlite3'], apply };

function apply(run: Invocation): void {
  // sqlite3 accepts each option with one dash or two.
  const args = run.args.map((arg) => (isLiteral(arg) ? arg.replace(/^-(-[a-z]+)$/, '$1') : arg));
  const options = parseOptions(args, SQLITE, { exact: true });
  if (!understood(run, options.unknown) || options.has('stops')) return;
  if (options.uncertain) run.opaque('an argument of sqlite3 is known only when it runs');
  const [name = ':memory:', ...commands] = options.operands;

  const attached: string[] = [];
  const script = new Script(run, 'sqlite', (tokens, own) => attaches(tokens, attached) || ownCommand(tokens, own));
  for (const file of options.values('init')) script.file(file);
  for (const text of [...options.values('command'), ...(commands.length > 0 ? commands : [run.input()])])
    script.text(text);
  if (!script.writes || options.has('reads')) return;
  if (!options.has('init')) doubtStartupFile(run, '.sqliterc');

  for (const each of [name, ...attached]) {
    const file = isLiteral(each) && each.startsWith('file:') ? fileOfUri(each) : each;
    if (file === ':memory:' || file === '') continue;
    // A database that the call makes, or has just replaced, is a file like any other.
    const database = run.resolve(file);
    if (database === undefined || run.changed(file) || run.kindOf(file) === null) changeFiles(run, file);
    // A bare name may be a table of any attached database.
    else if (attached.length > 0)
      reportEffects(run, { engine: 'sqlite', database, settings: {} }, [{ does: 'anything' }]);
    else script.report({ engine: 'sqlite', database, settings: {} });
  }
}

/** Takes `ATTACH 'file' AS name`, and `DETACH`. */
function attaches([verb, ...rest]: readonly Token[], attached: string[]): boolean {
  const [file, next] = rest.slice(rest[0]?.is === 'database' ? 1 : 0);
  if (verb?.is !== 'attach' || next?.is !== 'as' || !/^['"]/.test(file?.text ?? '')) return verb?.is === 'detach';
  const { text } = file as Token;
  attached.push(text.slice(1, -1).replaceAll(text.charAt(0).repeat(2), text.charAt(0)));
  return true;
}

function fileOfUri(uri: string): string {
  const [, path = '', query = ''] = /^file:(?:\/\/[^/]*)?([^?#]*)(.*)/s.exec(uri) ?? [];
  if (/[?&]mode=(?:ro|memory)\b/.test(query)) return '';
  return path.replace(/(?:%[0-7][\da-f])/gi, decodeURIComponent);
}

export function changeFiles(run: Invocation, file: Arg): void {
  for (const suffix of ['', '-wal', '-shm', '-journal']) run.change(join(file, suffix), { follow: true });
}

function ownCommand([first]: readonly Token[], script: Script): boolean {
  if (first?.kind !== 'command') return false;
  const [name = '', ...words] = (first.text.match(/"[^"\\]*"|'[^']*'|\S+/g) ?? []).map((word) =>
    word.replace(/^(["'])(.*)\1$/, '$2'),
  );
  const [last = ''] = words.slice(-1);
  const isPlain = !/[\\|]/.test(first.text);
  if (SHOWING.test(first.text) || (name === '.output' && (last === '' || last === 'stdout'))) return true;
  if (isPlain && name === '.read') script.file(last);
  else if (isPlain && (name === '.backup' || name === '.save')) changeFiles(script.run, last);
  else if (isPlain && (name === '.output' || name === '.once') && words.length === 1)
    script.run.change(last, { follow: true });
  else if (isPlain && (name === '.import' || name === '.restore')) script.add({ effects: [{ does: 'anything' }] });
  else script.add(unreadable(`sqlite3's ${name.slice(0, 16)}`));
  return true;
}
