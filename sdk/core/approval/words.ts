import { findSecrets } from '../../../shared/privacy/detect.ts';
import { isSecretName, isSetting } from '../../../shared/privacy/names.ts';
import { isOptionsValue } from '../../../shared/privacy/redact.ts';
import { decoded } from '../../../shared/protocol/address.ts';
import { Reference } from '../../../shared/protocol/servers/reference.ts';
import { lookUp } from '../../kinds/common/references.ts';
import type { Env } from '../../system/doors/door.ts';

const SEPARATORS = /[\s'"`=:;,&|<>()@?/\\]+/;
const SCHEME = /^(?:bearer|basic|token)$/i;
const SHORTEST_SECRET = 8;
/** Options, settings and variables that choose a login by its name or its file. */
const CHOOSES_LOGIN =
  /^(?:--(?:kubeconfig|context|user|client-\w+)|profile|cert|cookie|netrc-file|passfile|sslcert|defaults-[\w-]+|login-path|HOME|KUBECONFIG|\w+_(?:PROFILE|CONFIG|FILE))$/;
/** Fields whose text may spell a secret that no name gives away. */
const FREE_TEXT = /^(?:url|remote|headers|options|command|value)$/;

/** Splits text into the words by which credentials are compared, so `Bearer abc` matches `abc` in a variable. */
export function wordsOf(text: string): string[] {
  const words = text.split(SEPARATORS).flatMap((word) => decoded(word).split(SEPARATORS));
  return words.filter((word) => word !== '' && !SCHEME.test(word));
}

/** Stands for the token that gh keeps for a host. */
export function ghWord(host: string): string {
  return `gh ${host}`;
}

/** The values of variables whose names suggest a secret. */
export function secretsAmong(variables: Env): string[] {
  return Object.entries(variables).flatMap(([name, value = '']) =>
    value.length >= SHORTEST_SECRET && isSecretName(name) && !isSetting(value) ? [value] : [],
  );
}

/**
 * The words of every credential in a step's target or door, whatever its kind: what it refers to, what it spells, each
 * login that it chooses, and any of the `known` secrets wherever it stands.
 */
export function credentialsIn(step: unknown, env: Env, known: readonly string[]): string[] {
  function inText(text: string, name: string, secret: boolean): string[] {
    // A step pins some of the agent's own variables, which the call did not choose.
    if (CHOOSES_LOGIN.test(name)) return text === env[name] ? [] : wordsOf(text);
    if (secret) return wordsOf(text);
    const spelled = FREE_TEXT.test(name) ? findSecrets(text).map((span) => text.slice(...span)) : [];
    const plain = `${text} ${decoded(text)}`;
    return [...spelled, ...known.filter((value) => plain.includes(value))].flatMap(wordsOf);
  }

  function inValue(value: unknown, name: string, secret: boolean): string[] {
    if (typeof value === 'string') return inText(value, name, secret);
    if (typeof value !== 'object' || value === null) return [];
    if (Array.isArray(value)) {
      return value.flatMap((item, at) => {
        const option = CHOOSES_LOGIN.test(value[at - 1]) && name === 'options' ? value[at - 1] : name;
        return inValue(item, option, secret || isOptionsValue(value[at - 1], item));
      });
    }
    const reference = 'variable' in value || 'file' in value ? Reference.safeParse(value).data : undefined;
    if (reference) return wordsOf(lookUp(reference, env) ?? '');
    if ('gh' in value) return [ghWord(String(value.gh))];
    // An HTTP credential, and an option of curl's.
    if ('as' in value && 'value' in value) return inValue(value.value, 'value', true);
    if ('option' in value) return inValue(Object(value).value, String(value.option), false);
    return Object.entries(value).flatMap(([key, item]) =>
      inValue(item, key, typeof item === 'string' && isSecretName(key)),
    );
  }

  return [...new Set(inValue(step, '', false))];
}
