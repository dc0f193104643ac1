import type { RequestEffect, SocketAddress } from '../../../../shared/protocol/planning/effect.ts';
import { quietly } from '../../errors.ts';
import { secretOf, watchSigning } from './aws-signing.ts';
import type { Channel } from './channel.ts';
import type { Connection, Conversation } from './connection.ts';
import { real } from './disk.ts';
import type { Variables } from './environment.ts';
import { bySymbol, hook, type Members, whenLoaded } from './hooks.ts';
import { HttpReader, type HttpRequest } from './http-reader.ts';
import { tlsSettings } from './tls.ts';

const STARTS_REQUEST = /^[A-Z-]{3,12} (?:\/|https?:\/\/|\S+:\d+ HTTP)/;
const DYNAMODB_READ = /^DynamoDB_\d+\.(?:(?:Batch|Transact)?Get|Query|Scan|Describe|List)/;

type Route = Pick<RequestEffect, 'address' | 'rerouted' | 'proxy'>;

/** Reports the HTTP requests that the program sends. */
export class Requests {
  constructor(
    private readonly channel: Channel,
    private readonly env: Variables,
  ) {
    watchSigning();
  }

  /** `undefined` if the connection does not start with a request. `other` gets what is not HTTP later on. */
  conversation({ address, resolved }: Connection, first: Buffer, other: Conversation): Conversation | undefined {
    if (!STARTS_REQUEST.test(first.toString('latin1', 0, 300))) return undefined;
    const reader = new HttpReader();
    let tunnel: Route | undefined;
    return (pieces, tls) => {
      for (const request of reader.read(pieces)) {
        const { method, target, headers } = request;
        const proxied = 'host' in address && (method === 'CONNECT' || !target.startsWith('/'));
        const origin = target.startsWith('/') ? originOf(headers.host, tls) : '';
        const route: Route = proxied
          ? { address: resolved, proxy: proxyUrl(address, headers, tls) }
          : (tunnel ?? { address: resolved, rerouted: isRerouted(new URL(origin), address) });
        if (method === 'CONNECT') tunnel = route;
        else this.report(request, origin, route, tls);
      }
      if (reader.lost) other(pieces, tls);
    };
  }

  /** Node writes HTTP/2 to a socket natively, so its requests are taken from the session. They come without bodies. */
  watchHttp2(isOwn: (origin: URL) => boolean): void {
    const origins = new WeakMap<object, URL>();
    const before = ([given]: unknown[], session: Members): void => {
      const origin = origins.get(session);
      if (!origin || isOwn(origin)) return;
      const all = Object.entries(given ?? {}).map(([name, value]) => [name.toLowerCase(), String(value)] as const);
      const { ':method': method = 'GET', ':path': target = '/', ':authority': host } = Object.fromEntries(all);
      const headers = Object.fromEntries(all.filter(([name]) => !name.startsWith(':')));
      const tls = origin.protocol === 'https:' ? (bySymbol(session, 'socket') ?? {}) : undefined;
      this.report({ method, target, headers }, originOf(host ?? origin.host, tls), {}, tls);
    };
    let hooked = false;
    whenLoaded('http2', (http2) =>
      hook(http2, 'connect', {
        after(session, [authority]) {
          if (!hooked) hook(Object.getPrototypeOf(session), 'request', { before });
          hooked = true;
          origins.set(session as object, new URL(String(authority)));
        },
      }),
    );
  }

  private report(request: HttpRequest, origin: string, route: Route, tls: Members | undefined): void {
    const { method, target, headers, body } = request;
    const url = origin + target;
    if (onlyReads(request)) {
      this.channel.tellOnce({ does: 'request', method: 'GET', url: new URL(url).origin, headers: {}, ...route });
      return;
    }
    const awsSecret = secretOf(`${headers.authorization} ${target}`);
    const settings = tls && tlsSettings(tls);
    // These authorities add to the usual ones, and the drivers for AWS would trust them alone.
    const extra = awsSecret === undefined && this.env.NODE_EXTRA_CA_CERTS;
    if (settings && extra) settings.cacert ??= quietly(() => real(extra));
    this.channel.hold({ does: 'request', method, url, headers, body, ...route, ...settings, awsSecret });
  }
}

function onlyReads({ method, target, headers }: HttpRequest): boolean {
  if (DYNAMODB_READ.test(headers['x-amz-target'] ?? '')) return true;
  const overridden =
    /[?&]_method=/.test(target) || Object.keys(headers).some((name) => /^x-(?:http-)?method/.test(name));
  return /^(?:GET|HEAD|OPTIONS)$/.test(method) && !overridden;
}

function isRerouted({ hostname, port, protocol }: URL, address: SocketAddress): boolean {
  if ('socket' in address) return false;
  const usual = protocol === 'https:' ? 443 : 80;
  return hostname.replace(/[[\]]/g, '') !== address.host.toLowerCase() || Number(port || usual) !== address.port;
}

function originOf(host: string | undefined, tls: Members | undefined): string {
  return `${tls ? 'https' : 'http'}://${host ?? 'localhost'}`;
}

function proxyUrl(
  { host, port }: { host: string; port: number },
  headers: Record<string, string>,
  tls?: Members,
): string {
  const [, login] = /^Basic (.+)/i.exec(headers['proxy-authorization'] ?? '') ?? [];
  const user = login && `${encodeURIComponent(Buffer.from(login, 'base64').toString()).replace('%3A', ':')}@`;
  return originOf(`${user ?? ''}${host.includes(':') ? `[${host}]` : host}:${port}`, tls);
}
