import { type Arg, after, isLiteral, prefixOf, textOf } from '../../shell/arg.ts';
import type { Invocation } from '../../shell/rules/rule.ts';
import { assignedVariables } from '../common/variables.ts';
import type { AwsConnection } from './target.ts';

const VALUED = `--profile --region --endpoint-url --ca-bundle --output --query --color --cli-read-timeout
  --cli-connect-timeout --cli-binary-format --cli-error-format`.split(/\s+/);
const SWITCHES = `--no-verify-ssl --no-sign-request --debug --no-paginate --no-cli-pager --cli-auto-prompt
  --no-cli-auto-prompt --version`.split(/\s+/);

/** The variables that choose where the AWS clients go, and as whom. */
export const AWS_VARIABLES =
  /^(HOME|AWS_((DEFAULT_)?(PROFILE|REGION)|ACCESS_KEY_ID|SECRET_ACCESS_KEY|(SESSION|SECURITY)_TOKEN|(CONFIG|SHARED_CREDENTIALS|WEB_IDENTITY_TOKEN)_FILE|ENDPOINT_URL\w*|IGNORE_CONFIGURED_ENDPOINT_URLS|CA_BUNDLE|ROLE_\w+|USE_\w+_ENDPOINT))$/;

export interface AwsLine {
  service: string | undefined;
  operation: string | undefined;
  /** What follows the operation, without the global options. */
  rest: Arg[];
  /** By their full spelling. A switch has an empty value. */
  globals: ReadonlyMap<string, Arg>;
}

/** Splits an `aws` command line. A global option may appear anywhere, and be shortened to any unambiguous prefix. */
export function readAwsLine(args: readonly Arg[]): AwsLine {
  const globals = new Map<string, Arg>();
  const words: Arg[] = [];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] as Arg;
    const text = prefixOf(arg);
    const word = text.split('=', 1)[0] as string;
    const whole = word.length > 2 && (isLiteral(arg) || word !== text);
    const [name, rival] = whole ? [...VALUED, ...SWITCHES].filter((known) => known.startsWith(word)) : [];
    if (name === undefined || rival !== undefined) words.push(arg);
    else if (SWITCHES.includes(name)) globals.set(name, '');
    else globals.set(name, word === text ? (args[++at] ?? '') : after(arg, word.length + 1));
  }
  return { service: textOf(words[0]), operation: textOf(words[1]), rest: words.slice(2), globals };
}

/** Where the command goes, and as whom. `undefined` if that is known only when it runs. */
export function awsConnection(run: Invocation, { globals }: AwsLine): AwsConnection | undefined {
  const given = ['--profile', '--region', '--endpoint-url', '--ca-bundle'].map((name) => globals.get(name));
  const variables = assignedVariables(run, AWS_VARIABLES);
  if (!variables || given.some((value) => value !== undefined && !isLiteral(value))) return undefined;
  const [profile, region, endpoint, caBundle] = given.map((value) => textOf(value) || undefined);
  return {
    profile,
    region,
    endpoint,
    caBundle: caBundle && run.resolve(caBundle),
    insecure: globals.has('--no-verify-ssl') || undefined,
    unsigned: globals.has('--no-sign-request') || undefined,
    ...(Object.keys(variables).length > 0 && { variables, cwd: run.cwd }),
  };
}
