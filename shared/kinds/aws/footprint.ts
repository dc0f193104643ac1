import { type Footprint, given, hasOthers, webServer } from '../footprint.ts';
import type { AwsConnection } from './target.ts';

/** The login is the one that the CLI finds by itself, so the call must name the bucket or table. */
export function awsFootprint(connection: AwsConnection, resource: string): Footprint {
  const { profile, endpoint, region = '' } = connection;
  return {
    way: connection,
    intricate:
      hasOthers(connection, 'profile', 'region', 'endpoint', 'unsigned', 'cwd', 'variables') ||
      hasOthers(connection.variables) ||
      // A region is a part of the host's name.
      !/^[a-z\d-]*$/.test(region),
    servers: given(endpoint).map(webServer),
    names: given(resource, profile),
  };
}
