export type Variables = Readonly<Record<string, string | undefined>>;

export const VARIABLE = /\$\{([A-Za-z_]\w*)\}/g;

export function variablesIn(words: readonly string[]): string[] {
  return words.flatMap((word) => Array.from(word.matchAll(VARIABLE), ([, name = '']) => name));
}

/** Words as the program gets them. Each stays one word, whatever a variable holds. */
export function expand(words: readonly string[], env: Variables): string[] {
  return words.map((word) =>
    word.replace(/^~(?=\/|$)/, () => '${HOME}').replace(VARIABLE, (_, name) => lookUp(name, env)),
  );
}

/** Every string and number in a JSON value. */
export function leavesOf(value: unknown): string[] {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(leavesOf) : [];
}

/** The scheme, host and port of a URL. */
export function originOf(url: string): string | undefined {
  return URL.canParse(url) ? new URL(url).origin : undefined;
}

function lookUp(name: string, env: Variables): string {
  return (Object.hasOwn(env, name) && env[name]) || '';
}
