import { posix } from 'node:path';
import type { AwsConnection } from '../../../shared/kinds/aws/target.ts';
import type { Variables } from '../../../shared/kinds/common/variables-target.ts';
import { isSecretName } from '../../../shared/privacy/names.ts';
import type { Engine } from '../../../shared/protocol/servers/engine.ts';
import type { KubeAccess } from '../../../shared/protocol/servers/kubectl.ts';
import type { Env } from '../../system/doors/door.ts';
import { COMPUTED } from './plan.ts';
import type { Attributes } from './state.ts';

/** Where a run happens. */
export interface Setting {
  folder: string;
  /** The variables that the call sets. */
  variables: Variables;
  /** The environment, including those variables. Beyond a door it holds no others. */
  env: Env;
}

/** The connection to a resource cannot be determined, or no driver supports it. */
export class Unreachable extends Error {}

/** Converts a provider's arguments into settings with which a driver reaches the same server as the same identity. */
export class Provider {
  constructor(
    private readonly given: Attributes | undefined,
    private readonly setting: Setting,
  ) {}

  aws(service: 's3' | 'dynamodb', region: string | undefined): AwsConnection {
    this.#refuse(/^(?:assume_role|shared_c)/);
    const keys = { AWS_ACCESS_KEY_ID: 'access_key', AWS_SECRET_ACCESS_KEY: 'secret_key', AWS_SESSION_TOKEN: 'token' };
    const own = this.#variables(keys);
    return {
      profile: this.#text('profile'),
      region: region ?? this.#text('region'),
      endpoint: this.#text(`endpoints.${service}`),
      variables: {
        ...this.#assigned(/^(?:AWS_|HOME$)/),
        ...(own.AWS_ACCESS_KEY_ID && { AWS_SESSION_TOKEN: null }),
        ...own,
      },
      cwd: this.setting.folder,
    };
  }

  vault(): Variables {
    this.#refuse(/^(?:auth_login|client_auth)/);
    const names = {
      VAULT_ADDR: 'address',
      VAULT_TOKEN: 'token',
      VAULT_NAMESPACE: 'namespace',
      VAULT_CACERT: 'ca_cert_file',
    };
    return { ...this.#assigned(/^(?:VAULT_|HOME$)/), ...this.#variables(names) };
  }

  /** Unlike kubectl, these providers read no kubeconfig unless they are told which. */
  kubernetes(prefix = ''): KubeAccess {
    this.#refuse(new RegExp(`^${prefix}(?:host|token|exec|client_|username|config_paths)`));
    const { env, folder } = this.setting;
    const file = this.#text(`${prefix}config_path`) ?? env.KUBE_CONFIG_PATH;
    const context = this.#text(`${prefix}config_context`) ?? env.KUBE_CTX;
    if (!file || env.KUBE_HOST) throw new Unreachable('its provider names no kubeconfig');
    const path = inFolder(folder, file.replace(/^~(?=\/)/, env.HOME ?? '~'));
    return { options: ['--kubeconfig', path, ...(context ? ['--context', context] : [])], env: {} };
  }

  docker(): Engine {
    this.#refuse(/^(?:cert_|ca_|key_|ssh_opts)/);
    const { DOCKER_HOST, DOCKER_CONTEXT } = this.setting.env;
    const [host, context] = [this.#text('host') ?? DOCKER_HOST, this.#text('context') ?? DOCKER_CONTEXT];
    return {
      client: 'docker',
      options: [],
      env: { DOCKER_HOST: context ? null : (host ?? null), DOCKER_CONTEXT: context ?? 'default' },
    };
  }

  #text(path: string): string | undefined {
    const [block = '', inner] = path.split('.');
    // Newer providers take a block as an argument whose value is an object.
    const whole = this.#arguments[block];
    const value =
      inner && whole && whole !== COMPUTED ? (whole as Attributes)[inner] : (whole ?? this.#arguments[path]);
    if (value === COMPUTED) throw new Unreachable(`its provider computes ${path}`);
    return typeof value === 'string' && value !== '' ? value : undefined;
  }

  #refuse(names: RegExp): void {
    const name = Object.keys(this.#arguments).find((one) => names.test(one));
    if (name) throw new Unreachable(`its provider logs in with ${name}, as no capture does`);
  }

  #variables(names: Record<string, string>): Variables {
    return Object.fromEntries(
      Object.entries(names).flatMap(([variable, argument]) => {
        const value = this.#text(argument);
        return value === undefined ? [] : [[variable, isSecretName(variable) ? { password: value } : value]];
      }),
    );
  }

  #assigned(names: RegExp): Variables {
    return Object.fromEntries(Object.entries(this.setting.variables).filter(([name]) => names.test(name)));
  }

  get #arguments(): Attributes {
    if (!this.given) throw new Unreachable("its provider's settings are not known");
    return this.given;
  }
}

/** Beyond ssh the folder may be relative, and the result then is too. */
export function inFolder(folder: string, path: string): string {
  return posix.isAbsolute(path) ? path : posix.join(folder, path);
}
