import { type Arg, after, isLiteral, prefixOf } from '../../../shell/arg.ts';
import { namesOf } from '../../../shell/paths.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import { AWS_VARIABLES } from '../../aws/line.ts';
import { assignedVariables, keptValue } from '../../common/variables.ts';
import type { Variables } from '../../common/variables-target.ts';
import type { RcloneConnection } from '../target.ts';
import { type Place, placeIn } from './buckets.ts';

/** Matches rclone's options that take no value. The rest of its thousand or so options take one. */
const SWITCH =
  /^(no-.+|ignore-.+|use-.+|delete-.+|disable-http.+|stats-one-line(-date)?|dump-.+|create-empty-src-dirs|rmdirs|leave-root|check-first|checksum|immutable|inplace|links|copy-links|skip-links|metadata|refresh-times|server-side-across-configs|size-only|update|fix-case|suffix-keep-extension|track-renames|dry-run|interactive|verbose|quiet|progress(-terminal-title)?|ask-password|auto-confirm|error-on-no-transfer|human-readable|fast-list|syslog|rc|help|recursive|resync|force|one-file-system|auto-filename|s3-(no-.+|use-.+|disable-.+|decompress|directory-.+|env-auth|force-path-style|leave-parts-on-error|requester-pays|v2-auth|versions|version-deleted))$/;
const LETTERS: Record<string, string> = { n: 'dry-run', l: 'links', R: 'recursive', h: 'help' };
const CONNECTING = /^(s3-.+|config|ca-cert|no-check-certificate)$/;
const VARIABLES = new RegExp(
  `^(XDG_CONFIG_HOME|RCLONE_(CONFIG\\w*|S3_\\w+|CA_CERT|NO_CHECK_CERTIFICATE))$|${AWS_VARIABLES.source}`,
);
const PARAMETER = String.raw`,(\w+)(?:=("(?:[^"]|"")*"|'(?:[^']|'')*'|[^,:'"][^,:]*|))?`;
const REMOTE = new RegExp(String.raw`^(:?[\p{L}\p{N}_.+@][\p{L}\p{N}_.+@ -]*)((?:${PARAMETER})*):`, 'u');

export interface RcloneLine {
  /** By long name. A switch is `true`. */
  options: ReadonlyMap<string, Arg>;
  /** The command first. */
  operands: Arg[];
}

export function readRcloneLine(args: readonly Arg[]): RcloneLine {
  const options = new Map<string, Arg>();
  const operands: Arg[] = [];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] as Arg;
    if (arg === '--') return { options, operands: operands.concat(args.slice(at + 1)) };
    const [flag, name = '', sign] = /^--([\w-]+)(=|$)/.exec(prefixOf(arg)) ?? [];
    if (sign) options.set(name, after(arg, flag?.length ?? 0));
    else if (flag) options.set(name, SWITCH.test(name) ? 'true' : (args[++at] ?? ''));
    else if (isLiteral(arg) && /^-\w/.test(arg)) {
      const [, letters = '', valued, value] = /^-([^ft=]*)([ft=])?(.*)$/s.exec(arg) ?? [];
      for (const letter of letters) options.set(LETTERS[letter] ?? letter, valued === '=' ? (value ?? '') : 'true');
      if (valued && value === '') at++;
    } else operands.push(arg);
  }
  return { options, operands };
}

/** A path on a remote, or else a local one. A word that may be either is a place with no bucket. */
export function locate(run: Invocation, line: RcloneLine, path: Arg): Place | { local: Arg } {
  const [head, remote = '', settings = ''] = REMOTE.exec(prefixOf(path)) ?? [];
  if (head === undefined) {
    const surelyLocal = isLiteral(path) || path.kind === 'glob' || path.within || prefixOf(path).includes('/');
    return surelyLocal ? { local: path } : { connection: undefined, bucket: undefined, key: '' };
  }
  const rest = after(path, head.length);
  if (remote === ':local') return { local: rest };
  const connection = connectionOf(run, line, remote, settings);
  const clean = isLiteral(rest) ? namesOf(rest).join('/') : after(rest, /^\/*/.exec(prefixOf(rest))?.[0].length ?? 0);
  return placeIn(connection, clean);
}

function connectionOf(
  run: Invocation,
  line: RcloneLine,
  remote: string,
  settings: string,
): RcloneConnection | undefined {
  const variables = assignedVariables(run, VARIABLES);
  if (!variables) return undefined;
  const parameters: Variables = {};
  for (const [name, value] of line.options) {
    if (!CONNECTING.test(name)) continue;
    if (!isLiteral(value)) return undefined;
    // An option beats the remote's own variables, as a connection string does.
    if (name.startsWith('s3-')) parameters[name.slice(3).replaceAll('-', '_')] = keptValue(run, name, value);
    else variables[`RCLONE_${name.toUpperCase().replaceAll('-', '_')}`] = value;
  }
  for (const [, name = '', value = 'true'] of settings.matchAll(new RegExp(PARAMETER, 'g'))) {
    const mark = /^["']/.exec(value)?.[0];
    parameters[name] = keptValue(run, name, mark ? value.slice(1, -1).replaceAll(mark + mark, mark) : value);
  }
  return {
    remote,
    ...(Object.keys(variables).length > 0 && { variables, cwd: run.cwd }),
    ...(Object.keys(parameters).length > 0 && { parameters }),
  };
}
