import { prefixOf } from '../../../shell/arg.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';

/** The user's `.curlrc`, which may hold the credentials or the proxy. */
export function defaultsOf(run: Invocation): string {
  if (/^(?:-q|--disable$)/.test(prefixOf(run.args[0] ?? '')) || run.door.length > 0) return '';
  const places = [
    ['CURL_HOME', '.curlrc'],
    ['XDG_CONFIG_HOME', 'curlrc'],
    ['HOME', '.curlrc'],
    ['HOME', '.config/curlrc'],
  ] as const;
  const texts = places.map(([variable, name]) => {
    const folder = run.env(variable);
    return folder ? run.read(`${folder}/${name}`) : null;
  });
  return texts.find((text) => typeof text === 'string') ?? '';
}
