import path from 'node:path';
import { type Jsonc, readJsonc } from '../../../system/settings/formats/jsonc.ts';
import { type Installer, type Site, STATUS_LINE } from '../harness.ts';
import type { Addition } from '../settings/command-hooks.ts';
import { markedCommand } from '../settings/hook-command.ts';
import { type Places, placeOf } from '../settings/places.ts';

const FAILED = 'unregret could not run. Run: unregret doctor';
const OURS = new RegExp(
  `^UNREGRET_HOOK=1 .* hook ${STATUS_LINE} \\|\\| echo '[^']*'$| hook ${STATUS_LINE} UNREGRET_HOOK=1$`,
  's',
);

const isOurs = (settings: Jsonc): boolean => OURS.test(String(settings.get(['statusLine', 'command'])));

/** Claude Code's `statusLine`. Ours is added only if it is asked for, and brought up to date once it is there. */
export function statusLineIn(site: Site): Addition {
  const command = markedCommand(site, STATUS_LINE, FAILED);
  return {
    add(settings) {
      if (isOurs(settings)) return settings.set(['statusLine', 'command'], command);
      return site.statusLine ? settings.set(['statusLine'], { type: 'command', command }) : settings;
    },
    remove: (settings) => (isOurs(settings) ? settings.delete(['statusLine']) : settings),
  };
}

/** Offers the status line, unless it would replace or hide the person's own. */
export function offeringStatusLine(places: Places, hooks: Installer): Installer {
  return {
    ...hooks,
    async install(site) {
      const file = placeOf(places, site);
      const others = {
        user: [],
        project: [placeOf(places, { ...site, scope: 'user' }), path.join(path.dirname(file), 'settings.local.json')],
        machine: [],
      }[site.scope];
      const layers = await Promise.all([file, ...others].map((one) => readJsonc(one).catch(() => undefined)));
      const present = layers.filter((settings) => settings?.get(['statusLine']) !== undefined) as Jsonc[];
      const own = present.find((settings) => !isOurs(settings));
      // The machine's status line would hide every user's.
      const isFree = !own && site.scope !== 'machine';
      const installed = await hooks.install({ ...site, statusLine: site.statusLine && isFree });
      if (isFree) return { ...installed, statusLine: site.statusLine || present.length > 0 ? 'on' : 'offered' };
      if (!site.statusLine) return installed;
      const refusal = own
        ? `Your own status line in ${own.file} stays. To show ours in it, pipe its input to: unregret hook ${STATUS_LINE}`
        : "No status line was added: one for the machine would hide every user's own.";
      return { ...installed, note: [installed.note, refusal].filter(Boolean).join('\n') };
    },
  };
}
