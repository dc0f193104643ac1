import { type Footprint, webServer } from '../footprint.ts';
import { HttpTarget } from './target.ts';

/** Any other header might change what a GET does, as `X-HTTP-Method-Override` can. */
const HARMLESS_HEADER = /^(?:accept[\w-]*|content-[\w-]+|user-agent|[\w-]+-version):[^\r\n]*$/i;
const OVERRIDES_METHOD = /^(?:x-http-method|x-method|_method)/i;
const SCHEME = /^(?:bearer|basic|token)? *$/i;

export function footprint(target: unknown): Footprint | string {
  const { url, access } = HttpTarget.parse(target);
  const { headers = [], credentials = [], transport = [] } = access;
  const { origin, username, password, searchParams } = new URL(url);
  if (username || password) return 'its URL holds a login';
  if ([...searchParams.keys(), ...credentials.map(({ name = '' }) => name)].some((name) => OVERRIDES_METHOD.test(name)))
    return 'it asks the server to take a read for another request';
  const parts = credentials.flatMap(({ value }) => value);
  return {
    way: [origin, access],
    intricate:
      transport.length > 0 ||
      !headers.every((header) => HARMLESS_HEADER.test(header)) ||
      parts.some((part) => typeof part === 'object' && 'gh' in part),
    servers: [webServer(url)],
    secrets: parts.flatMap((part) =>
      (typeof part === 'string' ? SCHEME.test(part) : 'gh' in part) ? [] : (part as never),
    ),
  };
}
