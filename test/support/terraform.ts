import fs from 'node:fs';
import path from 'node:path';
import { needs } from './programs.ts';
import type { Scratch } from './scratch.ts';

export const tofu = needs('tofu', 'npm run test:services -- terraform');

/** Writes a configuration into a folder and applies it, with providers from the disk alone. */
export function deploy(place: Scratch, program: string, providers: string[], text: string, folder = '.'): void {
  const prefix = path.resolve(fs.realpathSync(tofu as string), '../..');
  place.env.PATH = `${prefix}/bin:${place.env.PATH}`;
  place.env.CHECKPOINT_DISABLE = '1';
  const sources = providers.map((name) => `${name} = { source = "registry.terraform.io/hashicorp/${name}" }`);
  const whole = path.resolve(place.cwd, folder);
  fs.mkdirSync(whole, { recursive: true });
  fs.writeFileSync(`${whole}/providers.tf`, `terraform {\nrequired_providers {\n${sources.join('\n')}\n}\n}\n`);
  fs.writeFileSync(`${whole}/main.tf`, text);
  const plugins = providers.length > 0 ? `${prefix}/plugins` : whole;
  place.sh(`cd ${whole}; ${program} init -plugin-dir=${plugins}; ${program} apply -auto-approve`);
}
