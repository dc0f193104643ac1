import type { Dispatcher } from 'undici';
import { isLoopback } from '../../../shared/privacy/hosts.ts';
import type { Env } from '../doors/door.ts';

const dispatchers = new Map<string, Dispatcher>();

/** The proxy variables of an environment. As in curl, the lower-case name wins. */
export function proxiesOf(env: Env): { http: string; https: string; except: string } {
  const variable = (name: string): string => (env[name] || env[name.toUpperCase()] || '').trim();
  return { http: variable('http_proxy'), https: variable('https_proxy'), except: variable('no_proxy') };
}

/** A `fetch` that obeys a caller's proxy variables. Loopback bypasses the proxy, whose loopback is a different host. */
export function fetchFor(env: Env): typeof fetch {
  const { http, https, except } = proxiesOf(env);
  return async (input, init) => {
    const url = new URL(input instanceof Request ? input.url : input);
    const proxy = url.protocol === 'https:' ? https : http;
    if (!proxy || isLoopback(url.hostname)) return fetch(input, init);

    const undici = await import('undici');
    const address = proxy.includes('://') ? proxy : `http://${proxy}`;
    // The value may hold a password, so the message does not quote it.
    if (!URL.canParse(address)) throw new Error(`${url.protocol.slice(0, -1).toUpperCase()}_PROXY is not a URL`);
    const key = `${address} ${except}`;
    // Many proxies open tunnels only to port 443, so plain HTTP is handed to them as a request.
    const settings = { httpProxy: address, httpsProxy: address, noProxy: except, proxyTunnel: false };
    const dispatcher = dispatchers.get(key) ?? new undici.EnvHttpProxyAgent(settings);
    dispatchers.set(key, dispatcher);
    const request = new Request(input, init);
    const { method, headers, redirect } = request;
    // Use the original signal: a Request's own stops following its source once the Request is garbage-collected.
    const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
    // Buffer the body, because a store refuses an upload of unknown length.
    const body = request.body && (await request.arrayBuffer());
    const reply = await undici.fetch(url, { method, headers: [...headers], redirect, signal, body, dispatcher });
    // Wrap in the global `Response`, since libraries check for that class.
    return new Response(reply.body as ReadableStream | null, { status: reply.status, headers: [...reply.headers] });
  };
}
