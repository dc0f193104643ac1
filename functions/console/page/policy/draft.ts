import { Policy } from '../../../../shared/protocol/backups/policy.ts';
import { capital } from '../format.ts';
import { SETTINGS, type Setting } from './settings.ts';

export type Periods = [name: string, days: string][];
/** A setting as its control holds it, valid or not. */
export type Typed = string | boolean | Periods;
/** Only the edited settings, by name, so that they can be applied to a policy that someone else has changed. */
export type Edits = Record<string, Typed>;

export interface Change {
  setting: Setting;
  from: string;
  to: string;
}

type Tree = Record<string, unknown>;

function valueIn(policy: Policy, { name }: Setting): unknown {
  return name.split('.').reduce<unknown>((group, part) => (group as Tree)[part], policy);
}

export function typedIn(policy: Policy, setting: Setting): Typed {
  const value = valueIn(policy, setting);
  if (setting.type === 'check') return value as boolean;
  if (setting.type === 'lines') return (value as string[]).join('\n');
  if (setting.type === 'periods') return Object.entries(value as Tree).map(([name, days]) => [name, String(days)]);
  return String(value ?? '');
}

/** The policy with these edits, or else what is wrong with each. */
export function applyEdits(base: Policy, edits: Edits): { policy?: Policy; errors: Record<string, string> } {
  const wanted = structuredClone(base);
  const errors: Record<string, string> = {};
  for (const setting of SETTINGS) {
    const typed = edits[setting.name];
    if (typed === undefined) continue;
    const path = setting.name.split('.');
    const group = path.slice(0, -1).reduce((tree, part) => tree[part] as Tree, wanted as Tree);
    group[path.at(-1) as string] = parseTyped(setting, typed);
    const names = Array.isArray(typed) ? filled(typed).map(([name]) => name) : [];
    const twice = names.find((name, at) => names.indexOf(name) < at);
    if (twice) errors[setting.name] = `${twice} is listed twice.`;
  }
  const { data, error } = Policy.safeParse(wanted);
  for (const { path, message } of error?.issues ?? []) {
    const name = SETTINGS.find((setting) => `${path.join('.')}.`.startsWith(`${setting.name}.`))?.name ?? '';
    const [inner] = path.slice(name.split('.').length);
    const text = message.replace('minimumDays', 'the days before anyone can purge');
    const where = typeof inner === 'number' ? `Pattern ${inner + 1}` : String(inner || 'A name');
    errors[name] ??= `${inner === undefined ? capital(text) : `${where}: ${text}`}.`;
  }
  return { policy: Object.keys(errors).length > 0 ? undefined : data, errors };
}

function parseTyped({ type }: Setting, typed: Typed): unknown {
  if (Array.isArray(typed)) return Object.fromEntries(filled(typed).map(([name, days]) => [name, numberOf(days)]));
  if (typeof typed === 'boolean') return typed;
  const text = typed.trim();
  if (type === 'lines') return text.split('\n').flatMap((line) => line.trim() || []);
  if (type === 'limit' && text === '') return null;
  return type === 'number' || type === 'limit' ? numberOf(text) : text || undefined;
}

function filled(rows: Periods): Periods {
  return rows.flatMap(([name, days]): Periods => ((name + days).trim() ? [[name.trim(), days]] : []));
}

/** A comma counts only between thousands: `1,5` is not 15. */
function numberOf(text: string): number {
  return /^\s*-?(\d+|\d{1,3}(,\d{3})+)?(\.\d+)?\s*$/.test(text)
    ? Number.parseFloat(text.replaceAll(',', ''))
    : Number.NaN;
}

export function changesBetween(before: Policy, after: Policy): Change[] {
  const both = SETTINGS.map((setting) => ({ setting, from: inWords(before, setting), to: inWords(after, setting) }));
  return both.filter(
    ({ setting }) => JSON.stringify(valueIn(before, setting)) !== JSON.stringify(valueIn(after, setting)),
  );
}

function inWords(policy: Policy, setting: Setting): string {
  const typed = typedIn(policy, setting);
  if (typeof typed === 'boolean') return typed ? 'Yes' : 'No';
  if (Array.isArray(typed)) return typed.map(([name, days]) => `${name}: ${days}`).join('\n') || 'None';
  return (setting.type === 'choice' ? setting.options[typed] : typed) || 'None';
}
