import { commandLine, quote } from '../../shell/quote.ts';
import type { AwsConnection } from '../aws/target.ts';
import { referenceWord } from './reference-commands.ts';
import type { Variables } from './variables-target.ts';

/** Starts a script that works in a temporary folder, `$d`. */
export const IN_TEMPORARY_FOLDER = `set -e; d=$(mktemp -d); trap 'rm -rf "$d"' EXIT`;

/** Lines that give a script the call's own folder and variables. A reference is looked up as the script runs. */
export function settingUp({ variables = {}, cwd }: { variables?: Variables; cwd?: string }): string[] {
  const lines = Object.entries(variables).map(([name, value]) =>
    value === null ? `unset ${name}` : `export ${name}=${shellValue(value)}`,
  );
  return lines.length > 0 && cwd ? [`cd ${quote(cwd)} 2>/dev/null || :`, ...lines] : lines;
}

export function shellValue(value: NonNullable<Variables[string]>): string {
  if (typeof value === 'string') return quote(value);
  return 'password' in value ? quote(value.password) : referenceWord(value);
}

/** Lines that define `a`, which is `aws` with the call's global options. */
export function definingAws(connection: AwsConnection): string[] {
  const { profile, region, endpoint, caBundle, insecure, unsigned } = connection;
  const valued = { '--profile': profile, '--region': region, '--endpoint-url': endpoint, '--ca-bundle': caBundle };
  const options = [
    ...Object.entries(valued).flatMap(([name, value]) => (value ? [name, value] : [])),
    ...(insecure ? ['--no-verify-ssl'] : []),
    ...(unsigned ? ['--no-sign-request'] : []),
  ];
  return [
    ...settingUp(connection),
    'export AWS_EC2_METADATA_DISABLED=true AWS_PAGER=',
    `a() { ${commandLine(['aws', ...options, '--output', 'json'])} "$@" </dev/null; }`,
    // Fails, with its message, unless the error is one of those named first.
    `unless() { p=$1; shift; "$@" 2>"$d/error" || grep -qE "$p" "$d/error" || { cat "$d/error" >&2; exit 1; }; }`,
  ];
}
