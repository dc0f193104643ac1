import { isLiteral, prefixOf, textOf } from '../../../shell/arg.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import { type AwsLine, awsConnection } from '../../aws/line.ts';
import { fieldOf, type Parameters, readParameters } from '../../aws/parameters.ts';
import { ALL_SETTINGS, BUCKET_SETTINGS, spelled } from '../bucket-settings.ts';
import { oneObject, type Stake, saveBucket } from './buckets.ts';

const WRITES_OBJECT =
  /^((put|copy|delete)-object|(put|delete)-object-tagging|put-object-acl|complete-multipart-upload)$/;

/** `aws s3api`: one request of the S3 API. */
export function s3api(run: Invocation, line: AwsLine): void {
  const { operation = '', rest } = line;
  const name = `aws s3api ${operation}`;
  if (operation === 'get-object' || operation === 'get-object-torrent') {
    for (const file of readParameters(run, rest).operands) run.change(file, { follow: true });
    return;
  }
  if (/^(get-|list-|head-|wait$)/.test(operation)) return;
  const parameters = readParameters(run, rest);
  const stake = stakeOf(operation, parameters);
  if (operation.startsWith('put-bucket-lifecycle') && mayExpire(parameters.structure('LifecycleConfiguration'))) {
    const bucket = textOf(parameters.text('Bucket')) ?? 'the bucket';
    run.gap('unsupported', `the objects that the new lifecycle rules of ${bucket} delete later are not saved`, false);
  }
  const destroys = operation.startsWith('delete-');
  if (stake) {
    const place = { connection: awsConnection(run, line), bucket: textOf(parameters.text('Bucket')), key: '' };
    saveBucket(run, place, stake, { name, destroys, precaution: operation === 'create-bucket' });
  } else if (destroys) run.gap('unsupported', `${name} removes a setting that unregret cannot save`, true);
  else run.opaque(`no rule knows ${name}`);
}

function stakeOf(operation: string, { text, structure }: Parameters): Stake | undefined {
  if (operation === 'create-bucket') return {};
  if (operation === 'delete-bucket') return { settings: ALL_SETTINGS };
  if (operation === 'delete-objects') return listed(fieldOf(structure('Delete'), 'Objects'));
  if (WRITES_OBJECT.test(operation)) {
    const [key, version] = [text('Key'), text('VersionId')];
    if (key !== undefined && version === undefined) return oneObject(key);
    if (isLiteral(key) && isLiteral(version)) return { objects: [{ key, version }] };
    return { ranges: [{ prefix: prefixOf(key ?? ''), versions: version !== undefined }] };
  }
  const settings = ALL_SETTINGS.filter((setting) => {
    const { name, removal } = BUCKET_SETTINGS[setting];
    const puts = [`put${name}`, `put${name.replace(/Configuration$/, '')}`, removal ?? ''];
    return puts.map(spelled).includes(operation);
  });
  return settings.length > 0 ? { settings } : undefined;
}

function mayExpire(configuration: unknown): boolean {
  return configuration === undefined || /"\w*Expiration"/.test(JSON.stringify(configuration));
}

/** The objects to delete. A list that is built at run time is usually that of every version. */
export function listed(objects: unknown): Stake {
  const named = (Array.isArray(objects) ? objects : [undefined]).map((object) => {
    const [key, version] = [fieldOf(object, 'Key'), fieldOf(object, 'VersionId')];
    return typeof key === 'string' ? { key, ...(typeof version === 'string' && { version }) } : undefined;
  });
  return named.every((one) => one !== undefined) ? { objects: named } : { ranges: [{ prefix: '', versions: true }] };
}
