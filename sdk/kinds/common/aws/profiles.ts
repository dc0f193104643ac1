import path from 'node:path';
import type { Env } from '../../../system/doors/door.ts';
import { textIn } from '../config-files.ts';
import { readIni } from '../ini.ts';

/** A nested setting is `s3.addressing_style`. */
export type Section = ReadonlyMap<string, string>;

export interface Profiles {
  files: { config: string; credentials: string };
  /** The settings of both files. `undefined` if neither has the profile. */
  profile(name: string): Section | undefined;
  /** The name of a profile with this access key. */
  holding(keyId: string): string | undefined;
  services(name: string): Section | undefined;
  /** Some profile gets its credentials by running a program, or the aws CLI would load plug-ins. */
  runsPrograms: boolean;
}

/** The files in `~/.aws`, or those that the environment names. */
export function readProfiles(env: Env, cwd: string): Profiles {
  const locate = (file: string): string =>
    path.resolve(
      cwd,
      file.replace(/^~(?=\/)/, () => env.HOME ?? ''),
    );
  const files = {
    config: locate(env.AWS_CONFIG_FILE || '~/.aws/config'),
    credentials: locate(env.AWS_SHARED_CREDENTIALS_FILE || '~/.aws/credentials'),
  };
  const [config, credentials] = [sectionsOf(files.config), sectionsOf(files.credentials)];
  return {
    files,
    profile(name) {
      const settings = config.get(`profile ${name}`) ?? (name === 'default' ? config.get(name) : undefined);
      const keys = credentials.get(name);
      return settings || keys ? new Map([...(settings ?? []), ...(keys ?? [])]) : undefined;
    },
    holding: (keyId) =>
      [...credentials, ...config]
        .find(([, settings]) => settings.get('aws_access_key_id') === keyId)?.[0]
        .replace(/^profile /, ''),
    services: (name) => config.get(`services ${name}`),
    runsPrograms:
      config.has('plugins') ||
      [...config.values(), ...credentials.values()].some((section) => section.has('credential_process')),
  };
}

function sectionsOf(file: string): Map<string, Section> {
  const plain = (title: string): string => title.replace(/^(profile|services)\s+(["']?)(.*)\2$/, '$1 $3');
  return new Map(Array.from(readIni(textIn(file) ?? ''), ([title, settings]) => [plain(title), new Map(settings)]));
}
