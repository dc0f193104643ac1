import { isLiteral, textOf } from '../../../shell/arg.ts';
import type { Options } from '../../../shell/rules/options.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import { loginOf } from '../../sql/rules/script.ts';
import { type Address, addressOfUrl, withPort } from '../address.ts';

/** Each but the first four is also the name of an option in a URL. */
export const SERVER = {
  host: '--host=',
  port: '--port=',
  user: '-u= --username=',
  password: '-p= --password=',
  authSource: '--authenticationDatabase=',
  authMechanism: '--authenticationMechanism=',
  tls: '--tls --ssl',
  tlsCAFile: '--tlsCAFile= --sslCAFile=',
  tlsCertificateKeyFile: '--tlsCertificateKeyFile= --sslPEMKeyFile=',
  tlsInsecure: '--tlsInsecure',
  tlsAllowInvalidCertificates: '--tlsAllowInvalidCertificates --sslAllowInvalidCertificates',
  tlsAllowInvalidHostnames: '--tlsAllowInvalidHostnames --sslAllowInvalidHostnames',
};

export function isUrl(text: string | undefined): boolean {
  return /^mongodb(?:\+srv)?:\/\//.test(text ?? '');
}

export function addressOfTool(run: Invocation, options: Options<string>): Address | undefined {
  const url = options.value('url') ?? options.operands.find((each) => isUrl(textOf(each))) ?? '';
  const database = options.value('database') ?? '';
  if (!isLiteral(url) || !isLiteral(database) || (url === '' && options.uncertain)) return undefined;
  return addressOf(run, options, url, database || undefined);
}

/** `spelled` is a URL, `host:port/database` or a part of that. The options count for more. */
export function addressOf(
  run: Invocation,
  options: Options<string>,
  spelled: string,
  chosen?: string,
): Address | undefined {
  const { beyond } = loginOf(run, { user: options.value('user'), password: options.value('password') }) ?? {};
  const given = options.given.filter(({ name }) => Object.hasOwn(SERVER, name) && !(beyond && name in beyond));
  const values = given.map(({ name, value = 'true' }) => [
    name,
    /File$/.test(name) ? run.resolve(value) : textOf(value),
  ]);
  if (values.some(([, value]) => value === undefined)) return undefined;
  const { host, port, user, password, ...settings } = Object.fromEntries(values) as Record<string, string>;

  const place = spelled.includes('/') ? spelled : /[.:]/.test(spelled) ? `${spelled}/` : `/${spelled}`;
  const [, replicaSet, listed = ''] = /^(?:([^/]+)\/)?(.*)$/s.exec(isUrl(host) ? '' : (host ?? '')) ?? [];
  const hosts = (listed || place.split('/')[0] || '127.0.0.1').split(',').map((each) => withPort(each, port));
  const url = [spelled, host].find(isUrl) ?? `mongodb://${hosts.join()}/${place.split('/')[1]}`;
  const { connection, database: named } = addressOfUrl(url) ?? {};
  if (!connection) return undefined;
  const login = { ...connection, ...(user && { user }), ...(password && { password }), ...(beyond && { beyond }) };
  const database = chosen ?? named;
  // DNS names the database that holds the users of a cluster with an SRV name.
  const authSource = (login.password ?? beyond?.password) && !login.srv && (named ?? database);
  const all = { ...(authSource && { authSource }), ...(replicaSet && { replicaSet }), ...login.options, ...settings };
  return { connection: { ...login, options: all }, database };
}
