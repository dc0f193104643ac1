import { awsFootprint } from '../aws/footprint.ts';
import { type Footprint, hasOthers } from '../footprint.ts';
import { S3Target } from './target.ts';

export function footprint(target: unknown): Footprint | string {
  const { connection, bucket, ifHosted } = S3Target.parse(target);
  if (ifHosted) return 'it names two servers';
  if (!('remote' in connection)) return awsFootprint(connection, bucket);
  const { remote, variables, parameters } = connection;
  return { way: connection, intricate: hasOthers({ ...variables, ...parameters }), names: [remote, bucket] };
}
