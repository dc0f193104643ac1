import path from 'node:path';
import { InvalidInput } from '../../../shared/protocol/parse.ts';
import { readableText } from '../../system/disk/text-files.ts';
import { system } from '../../system/os/index.ts';
import { readText } from '../../system/settings/formats/file.ts';
import { TomlTable } from '../../system/settings/formats/toml-edit.ts';
import {
  isOurStartup,
  noteOverridden,
  OWN_PREFIX,
  STARTUP_FOLDER,
  STARTUP_VARIABLES,
  startupScript,
  startupValues,
} from '../../system/watch/startup.ts';
import type { Harness, Site } from './harness.ts';
import { type Amendment, amend, retract } from './settings/amendment.ts';
import { reinstall } from './settings/hook-command.ts';
import { inspection } from './settings/inspection.ts';
import { type Places, placeOf, SCOPES } from './settings/places.ts';

const SET = ['shell_environment_policy', 'set'];

/**
 * Adds the way into Codex's shells to its hooks: `BASH_ENV` and `ZDOTDIR` in the `config.toml` beside them. The start-up
 * file lies there too, so that the person's own start-up files are still read if unregret's folder is deleted.
 */
export function withWayIn(places: Places, hooks: Harness): Harness {
  // PowerShell, which Codex runs there, reads neither variable.
  if (system.name === 'win32') return hooks;
  return {
    ...hooks,

    wayIn: (_, env) => void noteOverridden(env),

    hasWayIn: (env, cwd) =>
      SCOPES.some((scope) => {
        const file = placeOf(places, {
          scope,
          env,
          cwd,
          command: [],
          systemRoot: env.UNREGRET_SYSTEM_ROOT || undefined,
        });
        return readableText(path.join(path.dirname(file), 'config.toml'))?.includes(STARTUP_FOLDER);
      }),

    async install(site) {
      const { file } = await hooks.inspect(site);
      const added = await amend(site, amendmentsOf(site, file)).catch(unlessInvalid);
      const installed = await hooks.install(site);
      const notes = [installed.note, typeof added === 'string' && `Calls are not watched. ${added}`].filter(Boolean);
      return {
        ...installed,
        changed: installed.changed || added === true,
        ...(notes.length > 0 && { note: notes.join('\n') }),
      };
    },

    async uninstall(site) {
      const { file, changed } = await hooks.uninstall(site);
      const removed = await retract(site, amendmentsOf(site, file)).catch(unlessInvalid);
      return { file, changed: changed || removed === true, ...(typeof removed === 'string' && { note: removed }) };
    },

    async inspect(site) {
      const found = await hooks.inspect(site);
      if (!found.installed) return found;
      const { problems } = await inspection(found.file, async ({ problems }) => {
        const [script, { file, add }] = amendmentsOf(site, found.file);
        const text = (await readText(file)) ?? '';
        if (add(text) !== text || !(await readText(script.file)))
          problems.push(`Calls are not watched, since ${file} has no way in. ${reinstall(site, 'codex')}`);
      });
      return { ...found, problems: [...new Set([...found.problems, ...problems])] };
    },
  };
}

/** A `config.toml` that cannot be edited must not cost the hooks. */
function unlessInvalid(error: unknown): string {
  if (error instanceof InvalidInput) return error.message;
  throw error;
}

function amendmentsOf(site: Site, hooksFile: string): [script: Amendment, config: Amendment] {
  const file = path.join(path.dirname(hooksFile), 'config.toml');
  const values = startupValues(path.join(path.dirname(hooksFile), STARTUP_FOLDER));
  const script = startupScript(values.ZDOTDIR, site.scope === 'machine' ? undefined : site.env, { overridden: true });
  const without = (table: TomlTable, name: string): TomlTable => {
    if (!isOurStartup(table.get(name))) return table;
    const rest = table.remove(name);
    return rest.get(OWN_PREFIX + name) === undefined ? rest : rest.rename(OWN_PREFIX + name, name);
  };
  const withOurs = (table: TomlTable, name: keyof typeof values): TomlTable => {
    if (table.get(name) === values[name]) return table;
    const rest = without(table, name);
    return (rest.get(name) === undefined ? rest : rest.rename(name, OWN_PREFIX + name)).add(name, values[name]);
  };
  return [
    { file: values.BASH_ENV, add: () => script, remove: () => '' },
    {
      file,
      add: (text) => STARTUP_VARIABLES.reduce(withOurs, new TomlTable(file, text, SET)).text,
      remove: (text) => STARTUP_VARIABLES.reduceRight(without, new TomlTable(file, text, SET)).text,
    },
  ];
}
