import { isSecretName } from '../../../privacy/names.ts';
import type { Fact } from '../../../protocol/planning/fact.ts';
import { referenceTo, valueIn } from '../../common/references.ts';
import type { SecretPart } from '../target.ts';

/**
 * Matches what precedes a value on a line that only holds it, or gives it to a variable or an option. A line of a
 * script is not a reliable place to find the value again.
 */
const SETTING = /^(?:(?:export )?[\w-]+[ =:]{1,3}["']?(?:[\w-]+: ?)?(?:[\w.@-]+[ :])?|[\w.@-]+:)?$/;
const SHORTEST = 4;

/** A credential, with a reference in place of each piece that came from the agent's environment or from a file. */
export function secretParts(text: string, facts: readonly Fact[]): SecretPart[] {
  if (text === '') return [];
  const [variable] = facts
    .flatMap((fact) => (fact.kind === 'env' && fact.value ? [{ name: fact.name, value: fact.value }] : []))
    .filter(
      ({ name, value }) =>
        value.length >= SHORTEST && (isSecretName(name) ? text.includes(value) : text.endsWith(value)),
    )
    .sort((a, b) => b.value.length - a.value.length);
  if (variable) {
    const at = text.lastIndexOf(variable.value);
    const around = [text.slice(0, at), { variable: variable.name }, text.slice(at + variable.value.length)];
    return around.filter((part) => part !== '');
  }
  // What comes before is a scheme or a user's name.
  const start = /^(?:\w+ +|[^:]*:)?/.exec(text)?.[0] ?? '';
  const file = inFile(text.slice(start.length), facts);
  return file ? [start, file].filter((part) => part !== '') : [text];
}

function inFile(secret: string, facts: readonly Fact[]): SecretPart | undefined {
  if (secret.length < SHORTEST) return undefined;
  const files = facts.filter(({ kind }) => kind === 'file');
  const plain = referenceTo(files, (value) => value === secret);
  if (plain) return plain;
  for (const fact of files) {
    if (fact.kind !== 'file' || !fact.value?.includes(secret)) continue;
    const line =
      fact.value
        .split('\n')
        .find((each) => each.includes(secret))
        ?.trim() ?? '';
    const after = line.slice(0, line.lastIndexOf(secret));
    const reference = { file: fact.path, after };
    if (after.length < 200 && SETTING.test(after) && valueIn(fact.value, reference) === secret) return reference;
  }
  return undefined;
}
