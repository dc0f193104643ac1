import type { Invocation } from '../../../shell/rules/rule.ts';
import { referring } from '../../common/references.ts';
import { connectionOfUrl } from '../connections.ts';
import { isOnThisMachine } from '../project.ts';

const MOST_DATABASES = 4;
/** A whole string or setting, with no hole in it. */
const LITERAL_URL = /(?<=['"` =])(?:postgres|mysql|mariadb)[\w+]{0,24}:\/\/[^\s'"`{}$<]{1,500}(?=['"`]|$)/gm;

/** A database on this machine whose URL stands in some code or settings is saved like one that `.env` names. */
export function saveDatabasesIn(code: string, run: Invocation): void {
  for (const url of [...new Set(code.match(LITERAL_URL))].slice(0, MOST_DATABASES)) {
    const connection = connectionOfUrl(url);
    if (!connection?.database || !isOnThisMachine(connection)) continue;
    run.step({
      kind: 'sql',
      target: { connection: referring(run.facts, connection), effects: [{ does: 'anything' }] },
      reason: `${run.program} runs code or settings that name this database`,
      precaution: true,
    });
  }
}
