import { type Arg, after, baseName, isLiteral, join, prefixOf, show } from '../../../shell/arg.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import type { Range, S3Target } from '../target.ts';

export type Stake = Pick<S3Target, 'objects' | 'ranges' | 'settings'>;

/** A place in a bucket. Without a bucket or a connection, it is known only when the call runs. */
export interface Place {
  connection: S3Target['connection'] | undefined;
  bucket: string | undefined;
  key: Arg;
}

export interface Cause {
  /** The command, as in `aws s3 rm`. */
  name: string;
  /** The command certainly removes something. */
  destroys: boolean;
  precaution?: boolean;
}

/** Splits `bucket/key`. */
export function placeIn(connection: Place['connection'], path: Arg): Place {
  const text = prefixOf(path);
  const slash = text.indexOf('/');
  if (slash < 0) return { connection, bucket: isLiteral(path) ? path : undefined, key: '' };
  return { connection, bucket: text.slice(0, slash), key: after(path, slash + 1) };
}

/** The object with this key or, if the key is only partly known, every object with its prefix. */
export function oneObject(key: Arg): Stake {
  if (!isLiteral(key)) return { ranges: [{ prefix: prefixOf(key) }] };
  return key === '' ? {} : { objects: [{ key }] };
}

/** What lies below a key that is taken for a folder. */
export function below(key: Arg, narrowing: Omit<Range, 'prefix'> = {}): Stake {
  if (!isLiteral(key)) return { ranges: [{ prefix: prefixOf(key), versions: narrowing.versions }] };
  return { ranges: [{ prefix: asFolder(key), ...narrowing }] };
}

/** Where a file lands in a key that is taken for a folder. */
export function inFolder(key: Arg, file: Arg): Arg {
  return isLiteral(key) ? join(asFolder(key), baseName(file)) : key;
}

function asFolder(key: string): string {
  return key === '' || key.endsWith('/') ? key : `${key}/`;
}

/** A local folder whose names tell what a copy of it overwrites, unless the call may have changed them by then. */
export function settledFolder(run: Invocation, folder: Arg): string | undefined {
  return !run.afterChanges && run.kindOf(folder) === 'folder' ? run.resolve(folder) : undefined;
}

export function saveBucket(run: Invocation, { connection, bucket }: Place, stake: Stake, cause: Cause): void {
  const { name, destroys, precaution } = cause;
  if (connection === undefined || bucket === undefined) {
    run.gap('unresolved', `${name} changes a bucket that is known only when it runs`, destroys);
    return;
  }
  const reason = `${name} ${destroys ? 'removes from' : 'changes'} ${show(bucket) || 'the remote'}`;
  run.step({ kind: 's3', target: { connection, bucket, ...stake }, reason, precaution });
}
