import { quote } from '../../shell/quote.ts';
import type { AwsConnection } from '../aws/target.ts';
import { definingAws, IN_TEMPORARY_FOLDER, settingUp, shellValue } from '../common/client-commands.ts';
import { ARCHIVE_SUMS } from '../common/script-commands.ts';
import type { KindCommands } from '../kind.ts';
import { ALL_SETTINGS, BUCKET_SETTINGS, spelled } from './bucket-settings.ts';
import type { BucketSetting, RcloneConnection, S3Target } from './target.ts';

const HEADERS =
  'ContentType CacheControl ContentDisposition ContentEncoding ContentLanguage StorageClass TagCount Metadata';
const ABSENT = quote('NoSuch|NotFound|NotImplemented|MethodNotAllowed');
const PACK = 'tar -C "$d" -cf - .';
const UNPACK = 'tar -C "$d" -xf -';

/** Objects are numbered files, for a key need not be a path that a disk allows. */
function awsBackup(
  connection: AwsConnection,
  { bucket, objects = [], ranges = [], settings = [] }: S3Target,
): string[] {
  const at = `--bucket ${quote(bucket)}`;
  const headers = HEADERS.split(' ').map((name) => `${name}:${name}`);
  const keys = quote('Contents[].[Key] || `[]`');
  return [
    ...definingAws(connection),
    `printf '%s\\n' ${objects.map(({ key }) => quote(key)).join(' ')} >"$d/keys"`,
    ...ranges.map(
      ({ prefix }) =>
        `unless NoSuchBucket a s3api list-objects-v2 ${at} ${quote(`--prefix=${prefix}`)} --query ${keys} --output text >>"$d/keys"`,
    ),
    'n=0; while IFS= read -r k; do n=$((n + 1)); [ -n "$k" ] || continue',
    `  unless NoSuch a s3api get-object ${at} --key="$k" "$d/$n" --query '{${headers.join()}}' >"$d/$n.json"`,
    `  if grep -q '"TagCount": [1-9]' "$d/$n.json"; then a s3api get-object-tagging ${at} --key="$k" --query '{TagSet:TagSet}' >"$d/$n.tags"; fi`,
    'done <"$d/keys"',
    ...inOrder(settings).map((setting) => {
      const query = setting === 'lifecycle' ? " --query '{Rules:Rules}'" : '';
      return `unless ${ABSENT} a s3api ${spelled(`get${BUCKET_SETTINGS[setting].name}`)} ${at}${query} >"$d/${setting}"`;
    }),
  ];
}

function awsRestore(connection: AwsConnection, { bucket, settings = [] }: S3Target): string[] {
  const at = `--bucket ${quote(bucket)}`;
  return [
    ...definingAws(connection),
    `a s3api head-bucket ${at} >/dev/null 2>&1 || a s3 mb ${quote(`s3://${bucket}`)} >/dev/null`,
    'n=0; while IFS= read -r k; do n=$((n + 1)); [ -f "$d/$n" ] || continue',
    `  h=$(grep -vE '^    "(TagCount": .*|[A-Za-z]+": null,)$' "$d/$n.json")`,
    `  a s3api put-object ${at} --key="$k" --body "$d/$n" --cli-input-json "$h" >/dev/null`,
    `  if [ -f "$d/$n.tags" ]; then a s3api put-object-tagging ${at} --key="$k" --tagging "file://$d/$n.tags" >/dev/null; fi`,
    'done <"$d/keys"',
    // Keep going if the server refuses one setting, so that the others are still restored.
    'status=0',
    ...inOrder(settings).map((setting) => {
      const { name, field } = BUCKET_SETTINGS[setting];
      const saved = `$(cat "$d/${setting}")`;
      const input = field ? `"{\\"${field}\\": ${saved}}"` : `"${saved}"`;
      const [get, put] = ['get', 'put'].map((verb) => `a s3api ${spelled(verb + name)} ${at}`);
      return `[ ! -s "$d/${setting}" ] || ${get} 2>/dev/null | cmp -s - "$d/${setting}" || ${put} --cli-input-json ${input} >/dev/null || status=1`;
    }),
    'exit $status',
  ];
}

function inOrder(settings: BucketSetting[]): BucketSetting[] {
  return ALL_SETTINGS.filter((setting) => settings.includes(setting));
}

/** Lines that set `$r` to the bucket, as rclone names it. */
function definingRemote(connection: RcloneConnection, bucket: string): string[] {
  const parameters = Object.entries(connection.parameters ?? {}).flatMap(([name, value]) =>
    value === null
      ? []
      : [`p_${name}=${shellValue(value)}`, `r="$r,${name}=\\"$(printf %s "$p_${name}" | sed 's/"/""/g')\\""`],
  );
  return [...settingUp(connection), `r=${quote(connection.remote)}`, ...parameters, `r="$r:"${quote(bucket)}`];
}

function rcloneBackup(connection: RcloneConnection, { bucket, objects = [], ranges = [] }: S3Target): string[] {
  const literal = (key: string): string => `/${key.replace(/[\\*?[\]{}]/g, '\\$&')}`;
  const patterns = [...objects.map(({ key }) => literal(key)), ...ranges.map(({ prefix }) => `${literal(prefix)}**`)];
  const filters = [...patterns.map((pattern) => `+ ${pattern}`), '- **'].map((rule) => `--filter ${quote(rule)}`);
  // Status 3 says that there is no such bucket.
  return [
    ...definingRemote(connection, bucket),
    `rclone copy --ask-password=false "$r" "$d" ${filters.join(' ')} || [ $? = 3 ]`,
  ];
}

export const s3: KindCommands<S3Target> = {
  kind: 's3',
  name: ({ bucket }) => `s3://${bucket}`,
  stable: ARCHIVE_SUMS,
  command(target) {
    const { connection } = target;
    const lines = 'remote' in connection ? rcloneBackup(connection, target) : awsBackup(connection, target);
    return [IN_TEMPORARY_FOLDER, ...lines, PACK].join('\n');
  },
  restore(target) {
    const { connection, bucket } = target;
    const lines =
      'remote' in connection
        ? [...definingRemote(connection, bucket), 'rclone copy --ask-password=false --checksum "$d" "$r"']
        : awsRestore(connection, target);
    return [IN_TEMPORARY_FOLDER, UNPACK, ...lines].join('\n');
  },
};
