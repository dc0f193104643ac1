import { isDeepStrictEqual } from 'node:util';
import { Jsonc, type JsonPath, readJsonc } from '../../../system/settings/formats/jsonc.ts';
import type { Installer, Site } from '../harness.ts';
import { type Amendment, amend, retract } from './amendment.ts';
import { hookCommand, isOurs, missingPrograms, reinstall, TIMEOUT_SECONDS, wordsOf } from './hook-command.ts';
import { inspection } from './inspection.ts';
import { isPresent, type Places, placeOf } from './places.ts';

export interface CommandHooks extends Places {
  harness: string;
  events: readonly string[];
  /** One entry of an event's list, if it is not the usual `{ hooks: [{ type, command, timeout }] }`. */
  entry?(command: string): object;
  /** The field of an answer that reaches the person, or else the agent, if it is not `systemMessage`. */
  noticeField?: string;
  /** Where an event's list is, if not at `hooks.EVENT`. */
  listOf?(settings: Jsonc, event: string): JsonPath;
  /** The version of the format, where the file has to state one. */
  version?: number;
  /** The JSON extensions that the harness accepts. It ignores a whole file that uses any other. */
  tolerates: readonly Liberty[];
  /** What else we keep in the same file. */
  addition?(site: Site): Addition;
  /** What else would keep the installed hooks from firing, each with its remedy. */
  obstacles?(site: Site, settings: Jsonc): Promise<string[]>;
}

export type Addition = Record<'add' | 'remove', (settings: Jsonc) => Jsonc>;

type Liberty = keyof Jsonc['liberties'];

const SHARING_NOTE = 'The hook names paths on this machine. Commit the file only if they are the same for everyone.';

/** Installs into a JSON file that lists, for each event, the commands to run. */
export function commandHooks(spec: CommandHooks): Installer {
  const inspect: Installer['inspect'] = async (site) =>
    inspection(placeOf(spec, site), async (found) => {
      const settings = await readJsonc(found.file);
      const hooks = ourHooks(settings);
      found.installed = hooks.length > 0;
      if (!found.installed) return;
      const absent = spec.events.filter((event) => ourHooksIn(settings, listOf(spec, settings, event)).length === 0);
      const words = hooks.flatMap(({ command }) => wordsOf(command));
      if (absent.length > 0)
        found.problems.push(`There is no hook on ${absent.join(' or ')}. ${reinstall(site, spec.harness)}`);
      found.problems.push(...missingPrograms(words, site, spec.harness), ...unreadable(spec, settings));
      found.problems.push(...((await spec.obstacles?.(site, settings)) ?? []));
    });

  return {
    detect: (env) => isPresent(spec, env),
    inspect,
    async install(site) {
      const changed = await amend(site, [amendmentOf(spec, site)]);
      const { file, problems } = await inspect(site);
      const note = [...problems, ...(site.scope === 'project' ? [SHARING_NOTE] : [])].join('\n');
      return { file, changed, ...(note && { note }) };
    },
    uninstall: async (site) => ({ file: placeOf(spec, site), changed: await retract(site, [amendmentOf(spec, site)]) }),
  };
}

function amendmentOf(spec: CommandHooks, site: Site): Amendment {
  const file = placeOf(spec, site);
  const command = hookCommand(site, spec.harness, spec.noticeField ?? 'systemMessage');
  const entry = spec.entry?.(command) ?? { hooks: [{ type: 'command', command, timeout: TIMEOUT_SECONDS }] };
  const { add, remove } = spec.addition?.(site) ?? { add: (same) => same, remove: (same) => same };
  return {
    file,
    add(text) {
      let settings = new Jsonc(file, text);
      if (spec.version && settings.get(['version']) === undefined) settings = settings.set(['version'], spec.version);
      for (const event of spec.events) settings = put(settings, listOf(spec, settings, event), entry);
      return add(settings).text;
    },
    remove: (text) => without(remove(new Jsonc(file, text)), ourHooks).text,
  };
}

const listOf = (spec: CommandHooks, settings: Jsonc, event: string): JsonPath =>
  spec.listOf?.(settings, event) ?? ['hooks', event];

export interface OurHook {
  command: string;
  handler: JsonPath;
  /** The path of our part: the whole entry, or only the handler if it shares an entry with the user's own. */
  extent: JsonPath;
}

export function ourHooksIn(settings: Jsonc, list: JsonPath): OurHook[] {
  return settings.items(list).flatMap((_, index) => {
    const entry = [...list, index];
    const group = settings.items([...entry, 'hooks']).map((_, member) => [...entry, 'hooks', member]);
    return [entry, ...group].flatMap((handler) => {
      const command = settings.get([...handler, 'command']) ?? settings.get([...handler, 'bash']);
      return isOurs(command) ? [{ command, handler, extent: group.length > 1 ? handler : entry }] : [];
    });
  });
}

/** Finds our hooks under any event, since another version may have used other events. */
export function ourHooks(settings: Jsonc): OurHook[] {
  return [['hooks'], []].flatMap((holder) =>
    Object.keys(settings.get(holder) ?? {}).flatMap((event) => ourHooksIn(settings, [...holder, event])),
  );
}

/** An older entry is replaced where it stands: Codex remembers which hooks it trusts by their position. */
function put(settings: Jsonc, list: JsonPath, entry: object): Jsonc {
  const [first, ...more] = ourHooksIn(settings, list);
  const standsAlone = first?.extent.length === list.length + 1 && more.length === 0;
  if (!standsAlone) return without(settings, (rest) => ourHooksIn(rest, list)).append(list, entry);
  return isDeepStrictEqual(structuredClone(settings.get(first.extent)), entry)
    ? settings
    : settings.set(first.extent, entry);
}

function without(settings: Jsonc, find: (settings: Jsonc) => OurHook[]): Jsonc {
  const last = find(settings).at(-1);
  return last ? without(settings.delete(last.extent), find) : settings;
}

function unreadable({ title, tolerates }: CommandHooks, { file, liberties }: Jsonc): string[] {
  return Object.entries(liberties)
    .filter(([liberty, line]) => line !== undefined && !tolerates.includes(liberty as Liberty))
    .map(([liberty, line]) => `${title} ignores all of ${file} because of the ${liberty} on line ${line}. Remove it.`);
}
