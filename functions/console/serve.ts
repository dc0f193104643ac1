import { Refusal } from '../refusal.ts';

/** Content security policy: no inline code, no other origins, no framing, and no turning strings into markup. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');

export const CONSOLE_PATHS = ['/', '/console/:file'];

/** The files are loaded on demand: a hook's path through local mode has no use for them. */
export async function consoleFile(path: string): Promise<Response> {
  const file = (await import('./built.js')).FILES[path];
  if (!file) throw new Refusal('unknown-route', 'The console has no such file. Load the page again.');
  return new Response(file.text, {
    headers: {
      'content-type': file.type,
      'content-security-policy': POLICY,
      'cross-origin-opener-policy': 'same-origin',
      'cross-origin-resource-policy': 'same-origin',
      'referrer-policy': 'same-origin',
      // Every file but the page itself has a content hash in its name, so it can be cached forever.
      ...(path !== '/' && { 'cache-control': 'public, max-age=31536000, immutable' }),
    },
  });
}
