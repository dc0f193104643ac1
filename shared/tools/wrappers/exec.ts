import { repeated } from '../../kinds/common/route.ts';
import { CLIENTS, type ClientCall, engineOf, projectOf, splitClient } from '../../kinds/containers/rules/client.ts';
import { accessOf, isRedirected, KUBECTL_GLOBAL } from '../../kinds/kubernetes/rules/access.ts';
import { isSecretName } from '../../privacy/names.ts';
import type { Hop } from '../../protocol/planning/step.ts';
import { type Arg, after, isLiteral, prefixOf, show, textOf, unknown } from '../../shell/arg.ts';
import { REMOTE_HOME } from '../../shell/paths.ts';
import { understood } from '../../shell/rules/arguments.ts';
import { parseOptions } from '../../shell/rules/options.ts';
import type { Invocation, Nested, Rule } from '../../shell/rules/rule.ts';

/** Options that choose who runs the command and with what. A capture needs them too. */
const IDENTITY = { user: '--user= -u=', privileged: '--privileged', index: '--index=', envFile: '--env-file=' };

const EXEC = {
  ...IDENTITY,
  env: '-e= --env=',
  folder: '-w= --workdir=',
  input: '-i --interactive[=]',
  detach: '-d --detach',
  latest: '-l --latest',
  dryRun: '--dry-run',
  other: '-t -T --tty[=] --no-TTY[=] --no-tty[=] --detach-keys=',
};

const KUBECTL_EXEC = {
  ...KUBECTL_GLOBAL,
  container: '-c= --container=',
  file: '-f= --filename=',
  input: '-i --stdin[=]',
  other: '-t --tty[=] -q --quiet[=] --pod-running-timeout=',
};

/** Programs that run a command in a container. */
export const execWrappers: Rule[] = [
  ...CLIENTS.map(
    (program): Rule => ({
      programs: [program],
      claims: (args) => execArguments(splitClient(program, args)) !== undefined,
      apply: containerExec,
    }),
  ),
  {
    programs: ['kubectl'],
    claims: (args) => parseOptions(args, KUBECTL_EXEC, { exact: true }).operands[0] === 'exec',
    apply: kubectlExec,
  },
];

function execArguments({ words }: ClientCall): readonly Arg[] | undefined {
  const [verb, ...args] = words.slice(words[0] === 'container' ? 1 : 0);
  return verb === 'exec' ? args : undefined;
}

function containerExec(run: Invocation): void {
  const call = splitClient(run.program, run.args);
  const options = parseOptions(execArguments(call) ?? [], EXEC, { stopAtOperand: true, exact: true });
  if (!understood(run, [...call.unknown, ...options.unknown])) return;
  if ([...call.global, ...options.given].some(({ name }) => name === 'dryRun')) return;
  if (call.global.some(({ name }) => name === 'active')) run.opaque(`an option of ${run.program} names a program`);
  const command = options.operands.slice(options.has('latest') ? 0 : 1);
  const container = options.has('latest') ? undefined : textOf(options.operands[0]);
  const { env, passed, known } = environmentOf(run, options.values('env'));
  const engine = engineOf(run, call);
  const compose = call.compose && projectOf(run, call);
  const identity = repeated<string>(run, options.given, IDENTITY, ['envFile']);
  const hop: Hop =
    engine && container && identity && known && (compose || !call.compose)
      ? { via: 'container', engine, ...(compose && { compose }), container, options: [...identity, ...passed] }
      : { via: 'unknown', what: 'container' };
  const input = options.has('input') ? options.value('input') !== 'false' : call.compose !== undefined;
  enter(run, command, { hop, env, cwd: options.value('folder'), detached: options.has('detach') }, input);
}

/** A secret that is passed on by name stays a reference. Any other value becomes part of the nested command. */
function environmentOf(
  run: Invocation,
  settings: readonly Arg[],
): { env: Record<string, Arg>; passed: string[]; known: boolean } {
  const env: Record<string, Arg> = {};
  const passed: string[] = [];
  let known = true;
  for (const setting of settings) {
    const name = /^[^=]+(?==)/.exec(prefixOf(setting))?.[0];
    if (name !== undefined) env[name] = after(setting, name.length + 1);
    else if (!isLiteral(setting)) known = false;
    else if (isSecretName(setting) && !run.assigned.has(setting)) passed.push('--env', setting);
    else {
      const value = run.env(setting);
      if (value === undefined && !run.assigned.has(setting)) passed.push('--env', setting);
      else if (value !== null) env[setting] = value ?? unknown(`$${setting}`, { single: true });
    }
  }
  return { env, passed, known };
}

function kubectlExec(run: Invocation): void {
  const options = parseOptions(run.args, KUBECTL_EXEC, { exact: true });
  if (!understood(run, options.unknown)) return;
  const start = options.dashes ?? 2;
  const pod = start === 2 && !options.has('file') ? textOf(options.operands[1]) : undefined;
  const container = options.value('container');
  const access = accessOf(run, options.given);
  const hop: Hop =
    access && !isRedirected(run, access) && pod && (container === undefined || isLiteral(container))
      ? { via: 'kubectl', access, pod, ...(container && { container }) }
      : { via: 'unknown', what: 'pod' };
  enter(run, options.operands.slice(start), { hop }, options.has('input') && options.value('input') !== 'false');
}

function enter(run: Invocation, command: readonly Arg[], nested: Nested, input: boolean): void {
  // The home folder beyond ssh is another place than the one in which a container starts, though both are spelled alike.
  const argv = command.map((word) =>
    show(word).includes(REMOTE_HOME) ? unknown(show(word).replaceAll(REMOTE_HOME, '~'), { single: true }) : word,
  );
  run.exec(argv, { ...nested, ...(!input && { stdin: '' }), transparent: true });
}
