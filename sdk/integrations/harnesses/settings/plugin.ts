import fs from 'node:fs/promises';
import path from 'node:path';
import { quietly } from '../../../system/errors.ts';
import { readText, unusable } from '../../../system/settings/formats/file.ts';
import type { Installer, Site } from '../harness.ts';
import { type Amendment, amend, retract } from './amendment.ts';
import { missingPrograms, reinstall, TIMEOUT_SECONDS } from './hook-command.ts';
import { inspection } from './inspection.ts';
import { isPresent, type Places, placeOf } from './places.ts';

/** A harness that loads code and runs no hook commands. Its `Places` name the plug-in's main file. */
export interface Plugin extends Places {
  harness: string;
  /** The main file, after the lines that define `hook(event)` in the language of its extension. */
  source: string;
  /** The other files in the plug-in's own folder. */
  manifests?: Record<string, string>;
  /** The change to the user's settings that makes the harness load it. */
  enabling?(site: Site, main: string): Amendment;
  /** Other problems that would keep the plug-in from loading, each with its remedy. */
  obstacles?(site: Site): Promise<string[]>;
  note?: string;
  /** The command that it gives the user. */
  command?: string;
}

const SIGNATURE = 'Written by `unregret install';

export function plugin(spec: Plugin): Installer {
  return {
    detect: (env) => isPresent(spec, env),

    async install(site) {
      const changed = await amend(site, amendmentsOf(spec, site));
      const note = [...((await spec.obstacles?.(site)) ?? []), ...(changed && spec.note ? [spec.note] : [])].join('\n');
      return {
        file: placeOf(spec, site),
        changed,
        ...(spec.command && { command: spec.command }),
        ...(note && { note }),
      };
    },

    async uninstall(site) {
      const file = placeOf(spec, site);
      if (file.endsWith('.py'))
        await fs.rm(path.join(path.dirname(file), '__pycache__'), { recursive: true, force: true });
      return { file, changed: await retract(site, amendmentsOf(spec, site)) };
    },

    inspect: async (site) =>
      inspection(placeOf(spec, site), async (found) => {
        const [, command] = /\bCOMMAND = (\[.*\]);?\r?$/m.exec((await readText(found.file)) ?? '') ?? [];
        if (!command) return;
        found.installed = true;
        found.problems.push(...missingPrograms(wordsIn(command), site, spec.harness));
        for (const { file, add } of amendmentsOf(spec, { ...site, command: wordsIn(command).slice(0, -2) })) {
          const text = (await readText(file)) ?? '';
          if (add(text) !== text)
            found.problems.push(`${file} is not as an install leaves it. ${reinstall(site, spec.harness)}`);
        }
        found.problems.push(...((await spec.obstacles?.(site)) ?? []));
      }),
  };
}

function amendmentsOf(spec: Plugin, site: Site): Amendment[] {
  const main = placeOf(spec, site);
  const header = `${SIGNATURE} ${spec.harness}\`, which replaces it. \`unregret uninstall ${spec.harness}\` removes it.`;
  const bridge = main.endsWith('.py') ? pythonBridge : javascriptBridge;
  const source = bridge(header, JSON.stringify([...site.command, 'hook', spec.harness])) + spec.source;
  const isOurs = (text: string): boolean => text === '' || text.includes(SIGNATURE);
  return [
    {
      file: main,
      add(text) {
        if (isOurs(text)) return source;
        throw unusable(main, undefined, 'unregret needs this name for its plug-in, but did not write the file');
      },
      remove: (text) => (isOurs(text) ? '' : text),
    },
    ...Object.entries(spec.manifests ?? {}).map(([name, text]) => ({
      file: path.join(path.dirname(main), name),
      add: () => text,
      remove: () => '',
    })),
    ...(spec.enabling ? [spec.enabling(site, main)] : []),
  ];
}

// A harness blocks a call whose plug-in throws, so `hook` never throws: it logs a failure and answers nothing.

const javascriptBridge = (header: string, command: string): string => `// ${header}
import { execFile } from 'node:child_process'; 

const COMMAND = ${command};
const TIMEOUT_MS = ${TIMEOUT_SECONDS * 1000};

/** Sends unregret the event that \`describe\` makes, and returns its answer. */
async function hook(describe) {
  try {
    const event = JSON.stringify(describe());
    const options = { cwd: '/', timeout: TIMEOUT_MS - 10_000, killSignal: 'SIGKILL' };
    return await new Promise((resolve, reject) => {
      const child = execFile(COMMAND[0], COMMAND.slice(1), options, (error, stdout, stderr) => {
        if (error) return reject(error);
        if (stderr) console.error(stderr.trim());
        resolve(stdout || '{}');
      });
      child.stdin.on('error', () => {}).end(event);
    }).then(JSON.parse);
  } catch (error) {
    console.error(\`unregret did not see this call. Run: unregret doctor (\${error.message})\`);
    return {};
  }
}
`;

const pythonBridge = (header: string, command: string): string => `# ${header}
import json
import logging
import os
import subprocess

COMMAND = ${command}
TIMEOUT_SECONDS = ${TIMEOUT_SECONDS}
log = logging.getLogger("unregret")


def hook(describe):
    """Sends unregret the event that describe() makes, and returns its answer."""
    try:
        event = json.dumps(describe(), default=str).encode()
        done = subprocess.run(COMMAND, input=event, capture_output=True, cwd="/", timeout=TIMEOUT_SECONDS)
        if done.stderr:
            log.warning(done.stderr.decode(errors="replace").strip())
        done.check_returncode()
        return json.loads(done.stdout or "null")
    except Exception as error:
        log.warning("unregret did not see this call. Run: unregret doctor (%s)", error)
        return None
`;

/** Returns no words for a list that no longer parses. The plug-in is then reported as differing from an install's. */
function wordsIn(list: string): string[] {
  return quietly(() => JSON.parse(list).map(String)) ?? [];
}
