import { leavesOf } from '../../protocol/planning/words.ts';
import { type Footprint, given, hasOthers, secretsOf } from '../footprint.ts';
import { MongoTarget } from './target.ts';
import { UNSTEADY } from './values.ts';

export function footprint(target: unknown): Footprint | string {
  const { connection, effects } = MongoTarget.parse(target);
  if (leavesOf(effects).some((word) => UNSTEADY.test(word))) return 'its filter runs code on the server';
  const { hosts, srv, user, options, beyond } = connection;
  return {
    way: connection,
    intricate: beyond !== undefined || hasOthers(options, 'authSource', 'replicaSet', 'tls', 'directConnection'),
    servers: hosts.map((address) => {
      const [, host = address, port] = /^(.*):(\d+)$/.exec(address) ?? [];
      return { host, port: port === '27017' ? undefined : port, schemes: srv ? /^mongodb\+srv$/ : /^mongodb$/ };
    }),
    names: given(user),
    secrets: secretsOf(connection),
  };
}
