import { awsFootprint } from '../aws/footprint.ts';
import type { Footprint } from '../footprint.ts';
import { DynamoTarget } from './target.ts';

export function footprint(target: unknown): Footprint {
  const { connection, table } = DynamoTarget.parse(target);
  return awsFootprint(connection, table);
}
