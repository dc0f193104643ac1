import { join, textOf } from '../../../shell/arg.ts';
import { doubtStartupFile, wordsOf } from '../../../shell/rules/arguments.ts';
import type { Rule } from '../../../shell/rules/rule.ts';
import { wgetOnlyFetches } from '../readers.ts';
import type { Way } from './access.ts';
import { jsonField, judgeRequest, withScheme } from './request.ts';
import { parseWget, wgetMethod } from './wget-line.ts';

export const wget: Rule = {
  programs: ['wget'],
  apply(run) {
    const line = parseWget(wordsOf(run, run.args));
    doubtStartupFile(run, '.wgetrc');
    if (wgetOnlyFetches(line)) return;
    const { has, value, values, operands } = line;
    const method = wgetMethod(line);
    if (method === 'GET' || has('serverName')) run.opaque('this request of wget may change something on the server');

    const user = value('user');
    const transport: Way['transport'] = [
      user === undefined ? ['netrc-optional'] : [has('noChallenge') ? 'basic' : 'anyauth'],
      ...(has('insecure') ? [['insecure'] as const] : []),
      ...(has('noProxy') ? [['noproxy', '*'] as const] : []),
      ...(['cacert', 'cert', 'key', 'cookie'] as const).flatMap((name) =>
        values(name).map((file) => [name, file] as const),
      ),
    ];
    for (const url of operands) {
      judgeRequest(run, {
        method,
        url: withScheme(url),
        headers: values('header'),
        login: user && join(user, ':', value('password') ?? ''),
        transport,
        field: jsonField(() => textOf(value('body'))),
        strange: line.unknown.length > 0,
      });
    }
  },
};
