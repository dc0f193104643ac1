import { system } from '../os/index.ts';

/** A probe spells paths as its program does, which on Windows is not as the client does. */

type Fields = Record<string, unknown>;

export function skipsForProbe(skip: Record<string, boolean>): Record<string, boolean> {
  if (system.name !== 'win32') return skip;
  const spelled = (prefix: string): string => system.toNative(prefix).replaceAll('/', '\\');
  return Object.fromEntries(Object.entries(skip).map(([prefix, skipped]) => [spelled(prefix), skipped]));
}

export function fromProbe(message: Fields): Fields {
  if (system.name !== 'win32') return message;
  const own = ([name, value]: [string, unknown]): [string, unknown] => {
    if (name === 'effect') return [name, fromProbe({ ...(value as Fields) })];
    if (name === 'argv' && Array.isArray(value)) return [name, [programOf(String(value[0])), ...value.slice(1)]];
    const isPath = /^(?:watch|path|cwd|cacert|cert|key)$/.test(name) && typeof value === 'string';
    return [name, isPath ? system.fromNative(value) : value];
  };
  return Object.fromEntries(Object.entries(message).map(own));
}

function programOf(file: string): string {
  return system.fromNative(file).replace(/\.exe$/i, '');
}
