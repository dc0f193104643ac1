import { type Arg, isLiteral, join, textOf } from '../../../shell/arg.ts';
import { doubtOptions } from '../../../shell/rules/arguments.ts';
import type { Rule } from '../../../shell/rules/rule.ts';
import { curlOnlyPrintsReport } from '../../http/readers.ts';
import { parseCurl } from '../../http/rules/curl-line.ts';
import { parseWget } from '../../http/rules/wget-line.ts';
import { inside } from './location.ts';
import { changeOutput } from './output.ts';
import { anyText } from './placement.ts';

/** The files that curl and wget write. Their requests are left to the rules for each protocol. */
const curl: Rule = {
  programs: ['curl'],
  apply(run) {
    for (const transfer of parseCurl(run.args, (path) => run.read(path))) {
      const { options, urls } = transfer;
      doubtOptions(run, options);
      if (!curlOnlyPrintsReport(transfer)) run.opaque('the format of curl --write-out may name a file');
      for (const path of options.values('record')) changeOutput(run, path);
      const names = [
        // In `-o`, `#1` stands for the part of the address that varies.
        ...options.values('output').map((name) => (isLiteral(name) ? withWildcards(name, /#\d+/) : name)),
        ...(options.has('remoteName') ? urls.map(textOf).map(nameInUrl) : []),
        ...(options.has('serverName') ? [anyText('the name that the server gives')] : []),
      ];
      const folder = options.value('folder');
      for (const name of names) changeOutput(run, folder && name !== '-' ? inside(folder, name) : name);
    }
  },
};

const wget: Rule = {
  programs: ['wget'],
  apply(run) {
    const options = parseWget(run.args);
    doubtOptions(run, options);
    const urls = options.operands.map(textOf);
    for (const path of [...options.values('record'), ...options.values('output')]) changeOutput(run, path);
    if (options.has('output')) return;
    const names = options.has('serverName') ? [anyText('the name that the server gives')] : urls.map(nameInUrl);
    for (const [at, name] of names.entries()) {
      const saved = name === '' ? 'index.html' : name;
      // wget keeps the query in the name, and decodes escapes.
      const exact = isLiteral(saved)
        ? withWildcards(saved + (urls[at]?.includes('?') ? '%3F' : ''), /(?:%\w\w)+/)
        : saved;
      const path = inside(options.value('folder') ?? '.', exact);
      run.change(path, { follow: true });
      run.change(join(path, '.', anyText('N', '[0-9]*')));
    }
  },
};

/** The last name in an address's path, or any name if the address is unknown or stands for several. */
function nameInUrl(url: string | undefined): Arg {
  const [, ...path] = url?.replace(/^\w+:\/\/|[?#].*/gs, '').split('/') ?? [];
  const name = path.at(-1) ?? '';
  return url === undefined || /[{[*]/.test(name) ? anyText('the name in the address') : name;
}

function withWildcards(name: string, varying: RegExp): Arg {
  return join(...name.split(varying).flatMap((part, at) => (at === 0 ? [part] : [anyText('*'), part])));
}

export const downloadRules = [curl, wget];
