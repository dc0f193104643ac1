import { type Arg, after, isLiteral, prefixOf, textOf } from '../../shell/arg.ts';
import { list } from '../../shell/rules/reader.ts';
import type { Invocation, Rule } from '../../shell/rules/rule.ts';
import { assignedVariables } from '../common/variables.ts';
import type { VaultKvTarget } from './target.ts';

/** The options that choose the server, each with the variable that means the same. */
export const VAULT_SETTINGS: Readonly<Record<string, string>> = {
  address: 'VAULT_ADDR',
  'agent-address': 'VAULT_AGENT_ADDR',
  namespace: 'VAULT_NAMESPACE',
  ns: 'VAULT_NAMESPACE',
  'ca-cert': 'VAULT_CACERT',
  'ca-path': 'VAULT_CAPATH',
  'client-cert': 'VAULT_CLIENT_CERT',
  'client-key': 'VAULT_CLIENT_KEY',
  'tls-server-name': 'VAULT_TLS_SERVER_NAME',
  'tls-skip-verify': 'VAULT_SKIP_VERIFY',
};
const VARIABLES = new RegExp(`^(VAULT_TOKEN|${Object.values(VAULT_SETTINGS).join('|')})$`);
const SWITCHES = list(`tls-skip-verify cas-required output-curl-string output-policy non-interactive policy-override
  disable-redirects h help`);
const SENDS_NOTHING = list('output-curl-string output-policy h help');

type Stake = Pick<VaultKvTarget, 'erases' | 'adds' | 'metadata'> & { versions?: 'named' | true };
const STAKES = new Map<string, Stake>([
  ['put', { adds: true }],
  ['patch', { adds: true }],
  ['rollback', { adds: true }],
  ['delete', { versions: 'named' }],
  ['undelete', { versions: 'named' }],
  ['destroy', { versions: 'named', erases: true }],
  ['metadata put', { metadata: true }],
  ['metadata patch', { metadata: true }],
  ['metadata delete', { versions: true, erases: true, metadata: true }],
]);

export const vault: Rule = {
  programs: ['vault'],
  claims: ([group, command]) => group === 'kv' || (group === 'secrets' && command === 'disable'),
  apply(run) {
    const length = run.args[1] === 'metadata' ? 3 : 2;
    const command = run.args.slice(1, length).map(textOf).join(' ');
    const { options, path } = readOptions(run.args.slice(length));
    if (/^(get|list|metadata get)$/.test(command) || SENDS_NOTHING.some((name) => options.get(name)?.at(-1) === 'true'))
      return;
    const stake = STAKES.get(command);
    if (run.args[0] === 'secrets')
      run.gap('unsupported', 'vault secrets disable erases every secret of the engine', true);
    else if (stake) save(run, `vault kv ${command}`, stake, options, path);
    else run.opaque('no rule knows this vault kv command');
  },
};

function save(run: Invocation, name: string, stake: Stake, options: Map<string, Arg[]>, path: Arg | undefined): void {
  const variables = variablesOf(run, options);
  const mount = options.get('mount')?.at(-1) ?? '';
  if (!variables || !isLiteral(path) || !isLiteral(mount)) {
    run.gap('unresolved', `${name} changes a secret whose path or server is known only when it runs`, true);
    return;
  }
  const named = (options.get('versions') ?? []).flatMap((text) => textOf(text)?.split(',').map(Number) ?? Number.NaN);
  const versions = stake.versions === 'named' ? !named.every(Number.isSafeInteger) || named : stake.versions;
  const whole = [mount, path].flatMap((part) => part.trim().split('/').filter(Boolean)).join('/');
  const target: VaultKvTarget = { variables, cwd: run.cwd, path: whole, ...stake, versions };
  if (stake.adds && run.afterChanges) target.late = true;
  run.step({ kind: 'vault-kv', target, reason: `${name} changes ${whole}` });
}

function variablesOf(run: Invocation, options: Map<string, Arg[]>): VaultKvTarget['variables'] | undefined {
  // A configuration of the call's choosing may name a token helper, which a capture must not run.
  if (run.assigned.has('VAULT_CONFIG_PATH') || run.assigned.has('HOME')) return undefined;
  const variables = assignedVariables(run, VARIABLES);
  for (const [option, variable] of Object.entries(VAULT_SETTINGS)) {
    const value = options.get(option)?.at(-1);
    if (value === undefined) continue;
    if (!variables || !isLiteral(value)) return undefined;
    variables[variable] = value;
  }
  return variables;
}

/** As Go's `flag` reads them: one dash or two, and none after the first operand. */
function readOptions(args: readonly Arg[]): { options: Map<string, Arg[]>; path?: Arg } {
  const options = new Map<string, Arg[]>();
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] as Arg;
    if (arg === '--') return { options, path: args[at + 1] };
    const [flag, name = '', sign] = /^--?([\w-]+)(=|$)/.exec(prefixOf(arg)) ?? [];
    if (flag === undefined) return { options, path: arg };
    const value = sign ? after(arg, flag.length) : SWITCHES.includes(name) ? 'true' : (args[++at] ?? '');
    options.set(name, [...(options.get(name) ?? []), value]);
  }
  return { options };
}
