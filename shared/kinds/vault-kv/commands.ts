import { quote } from '../../shell/quote.ts';
import { settingUp } from '../common/client-commands.ts';
import type { KindCommands } from '../kind.ts';
import type { VaultKvTarget } from './target.ts';

/** The current version only, as the JSON that `vault kv put` takes. In version 2 it lies one level deeper. */
export const vaultKv: KindCommands<VaultKvTarget> = {
  kind: 'vault-kv',
  command: (target) =>
    [
      'set -e',
      ...settingUp(target),
      `mount=$(vault read -format=json ${quote(`sys/internal/ui/mounts/${target.path}`)})`,
      `case $mount in *'"version": "2"'*) i='    ';; *) i='  ';; esac`,
      `out=$(vault kv get -format=json -- ${quote(target.path)} 2>&1) || case $out in 'No value found'*) ;; *) echo "$out" >&2; exit 1;; esac`,
      `printf '%s\\n' "$out" | sed -n "/^$i\\"data\\": {\\$/,/^$i}/p" | sed '1s/.*/{/; $s/.*/}/'`,
    ].join('\n'),
  restore: (target) =>
    [
      'set -e',
      ...settingUp(target),
      'data=$(cat)',
      `[ -z "$data" ] || printf %s "$data" | vault kv put -- ${quote(target.path)} - >/dev/null`,
    ].join('\n'),
};
