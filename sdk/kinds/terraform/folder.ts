import { hash } from 'node:crypto';
import * as z from 'zod';
import { readJson } from '../common/json.ts';
import type { Cli } from './cli.ts';
import type { Backend, Survey } from './survey.ts';

const DATA = '${TF_DATA_DIR:-.terraform}';
const SEPARATOR = '\n--\n';
/** OpenTofu can have a program make the key of an encrypted state, or decrypt it. */
export const RUNS_FOR_KEYS = /\b(?:key_provider|method)"?[\s:{]+"?external\b/;
const SetUp = z.object({
  backend: z.object({ type: z.string().optional(), config: z.unknown().optional() }).nullish(),
});
const WANTED = 'external|exec|provisioner|backend|cloud|var\\.';

/** The lines that matter, from the folder's own configuration and from each module that `init` has found. */
const SURVEY = `cat "${DATA}/terraform.tfstate" 2>/dev/null; printf '${SEPARATOR}'
{ echo .; tr , '\\n' <"${DATA}/modules/modules.json" | sed -n 's/.*"Dir":"\\([^"]*\\)".*/\\1/p'; } 2>/dev/null |
while IFS= read -r d; do grep -hsE '${WANTED}' "$d"/*.tf "$d"/*.tofu "$d"/*.tf.json "$d"/*.tofu.json; done; exit 0`;

export async function survey(cli: Cli): Promise<Survey> {
  const printed = await cli.script(SURVEY);
  const at = printed.indexOf(SEPARATOR);
  const lines = printed.slice(at).replace(/^[^\S\n]*(?:#|\/\/).*$/gm, '');
  const passed = new Set(
    Array.from(lines.matchAll(/\b(\w+)[ \t]*=[ \t]*(var\.[\w-]+)[ \t\r]*(?=$|[}#,]|\/\/)/gm), (pair) =>
      pair.slice(1).join(),
    ),
  );
  return {
    backend: backendIn(printed.slice(0, at)),
    hasBackend: /\bbackend\s*"|\bcloud\s*\{|"(?:backend|cloud)"\s*:/.test(lines),
    plansRunPrograms:
      /\b(?:data|ephemeral)\s+"?external\b|"(?:external|exec)"\s*:|\bexec\s*=?\s*\{|\bdynamic\s+"?exec\b/.test(lines),
    keysRunPrograms: RUNS_FOR_KEYS.test(lines),
    provisions: /\bprovisioner\b/.test(lines),
    passes: (argument, variable) => passed.has([argument, variable].join()),
  };
}

function backendIn(text: string): Backend | undefined {
  const { type, config = null } = readJson(SetUp, text.trim() || '{}', 'What `init` recorded').backend ?? {};
  if (type === undefined) return undefined;
  const place = JSON.stringify(config, (key, value) =>
    /token|secret|passw|_key|credent/.test(key) ? undefined : value,
  );
  const hosts = Array.from(
    place.matchAll(/(?:\w:\/\/(?:[^"/@]*@)?|"(?:hostname|address)":"(?!\w+:\/\/))([\w.-]+)/g),
    ([, host]) => host as string,
  );
  return {
    type,
    hosts,
    runsPrograms: /"(?:exec|shared_c\w+|config_paths?|oidc_request_url)":(?!null|\[\]|"")/.test(JSON.stringify(config)),
    digest: hash('sha256', type + place),
  };
}
