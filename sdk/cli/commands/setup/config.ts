import {
  asWritten,
  changeSettings,
  readSettings,
  Settings,
  settingsFile,
  valueAt,
} from '../../../system/settings/settings.ts';
import { valueFrom } from '../../../system/settings/user-file.ts';
import { command, UsageError } from '../../command.ts';
import { table } from '../../output.ts';

/** Every name, those without a default too. */
const NAMES = { ...Object.fromEntries(Object.keys(Settings.shape).map((name) => [name, null])), ...Settings.parse({}) };

export default command({
  usage: `config [get NAME | set NAME VALUE | unset NAME]
    Shows or changes this machine's settings. A name may be dotted, as in snapshot.seconds. A value is JSON, or text.`,
  args: [0, 3],
  async run({ args, env, output }) {
    const verb = ['get', 'set', 'unset'].includes(args[0] ?? '') ? args[0] : undefined;
    const [name, text, extra] = verb ? args.slice(1) : args;
    const action = verb ?? (text === undefined ? 'get' : 'set');
    if (extra !== undefined || (action === 'set') !== (text !== undefined) || (action !== 'get' && !name)) {
      throw new UsageError('`set` takes a name and a value; `get` and `unset` take a name.');
    }
    const keys = name ? asWritten(name.split('.'), NAMES) : [];
    const known = valueAt(keys, NAMES) !== undefined;
    // A misspelt name in the file can still be removed.
    if (!known && action !== 'unset')
      throw new UsageError(
        `There is no setting ${name}. These exist: ${rows(NAMES)
          .map(([one]) => one)
          .join(', ')}.`,
      );
    const change = { [keys.join('.')]: text === undefined ? undefined : valueFrom(text) };
    const aside = action === 'get' ? undefined : changeSettings(env, change);
    if (aside) output.warn(`The file was not valid JSON, and was written anew. Its old text is in ${aside}.`);

    const { fault, ...settings } = readSettings(env);
    if (fault) output.warn(fault);
    const value = valueAt(keys, { ...settings, token: settings.token && '***' }) ?? null;
    output.result(value, name ? JSON.stringify(value) : [`# ${settingsFile(env)}`, ...table(rows(value as object))]);
  },
});

function rows(settings: object, prefix = ''): string[][] {
  return Object.entries(settings).flatMap(([name, value]) => {
    if (value === undefined) return [];
    const nested = typeof value === 'object' && value !== null && !Array.isArray(value);
    return nested ? rows(value, `${prefix}${name}.`) : [[prefix + name, JSON.stringify(value)]];
  });
}
