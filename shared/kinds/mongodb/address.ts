import { withPasswordEscaped } from '../../privacy/urls.ts';
import { decoded } from '../../protocol/address.ts';
import type { MongoConnection } from './target.ts';

/** The options of a URL that choose the endpoint or the identity. */
const OPTIONS =
  'authSource authMechanism replicaSet directConnection loadBalanced srvServiceName tls tlsCAFile tlsCertificateKeyFile tlsInsecure tlsAllowInvalidCertificates tlsAllowInvalidHostnames proxyHost'.split(
    ' ',
  );
const URL_FORM = /^mongodb(\+srv)?:\/\/(?:([^/?]*)@)?([^/?]+)(?:\/([^?]*))?(?:\?(.*))?$/;
const PORT = '27017';

export interface Address {
  connection: MongoConnection;
  database?: string;
}

export function addressOfUrl(url: string): Address | undefined {
  const [, srv, login = '', hosts, path, query = ''] = URL_FORM.exec(withPasswordEscaped(url.trim())) ?? [];
  if (hosts === undefined) return undefined;
  const [user, ...password] = login.split(':').map(decoded);
  const options = query.split('&').flatMap((pair) => {
    const [, spelled = '', value = ''] = /^(\w+)=(.*)$/.exec(pair.replace(/^ssl=/i, 'tls=')) ?? [];
    const name = OPTIONS.find((each) => each.toLowerCase() === spelled.toLowerCase());
    return name ? [[name, decoded(value)]] : [];
  });
  const connection: MongoConnection = {
    hosts: hosts.split(',').map((host) => (srv ? host : withPort(decoded(host)))),
    options: Object.fromEntries(options),
    ...(srv && { srv: true }),
    ...(user && { user }),
    ...(password.length > 0 && { password: password.join(':') }),
  };
  return { connection, ...(path && { database: decoded(path) }) };
}

export function withPort(host: string, port = PORT): string {
  return /:\d+$|\.sock$/.test(host) ? host : `${host}:${port}`;
}

/** A URL with no login and no database. */
export function urlOf({ srv, hosts, options }: MongoConnection): string {
  const query = Object.entries(options).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  const places = hosts.map((host) => (host.includes('/') ? encodeURIComponent(host) : host));
  return `mongodb${srv ? '+srv' : ''}://${places.join()}/${query.length > 0 ? `?${query.join('&')}` : ''}`;
}

/** The host names in a connection, excluding sockets. */
export function machinesOf({ hosts }: MongoConnection): string[] {
  return hosts.filter((host) => !host.includes('/')).map((host) => host.replace(/:\d+$/, '').replace(/^\[|\]$/g, ''));
}
