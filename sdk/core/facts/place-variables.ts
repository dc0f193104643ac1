import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import type { Env } from '../../system/doors/door.ts';
import { differingVariables } from './agent-shell.ts';

const AWS = /^AWS_(?:(?:DEFAULT_)?(?:PROFILE|REGION)|ENDPOINT_URL\w*|ACCESS_KEY_ID|ROLE_ARN|\w+_FILE)$/;
const CONTAINERS = /^(?:DOCKER_(?:HOST|CONTEXT|CONFIG)|CONTAINER_(?:HOST|CONNECTION)|COMPOSE_(?:FILE|PROJECT_NAME))$/;
const KUBERNETES = /^(?:KUBECONFIG|HELM_(?:NAMESPACE|DRIVER|KUBE(?:CONTEXT|APISERVER)))$/;
const GIT = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|OBJECT_DIRECTORY|CONFIG\w*)$/;

/** By a step's kind, its engine or a hop of its door: the variables from which a tool learns where its state is. */
const PLACE_VARIABLES: Record<string, RegExp | undefined> = {
  postgres: /^PG(?:HOST|HOSTADDR|PORT|DATABASE|USER|SERVICE|SERVICEFILE|OPTIONS|CLUSTER)$/,
  mysql: /^(?:MYSQL|MARIADB)_(?:HOST|TCP_PORT|UNIX_PORT|HOME|GROUP_SUFFIX)$/,
  git: GIT,
  'git-remote': GIT,
  kubernetes: KUBERNETES,
  kubectl: KUBERNETES,
  containers: CONTAINERS,
  container: CONTAINERS,
  s3: AWS,
  dynamodb: AWS,
  terraform: new RegExp(`^TF_(?:WORKSPACE|DATA_DIR|CLI_ARGS\\w*|VAR_\\w+)$|${AWS.source}`),
  'vault-kv': /^(?:VAULT|BAO)_(?:ADDR|AGENT_ADDR|NAMESPACE)$/,
  http: /^GH_(?:HOST|REPO)$/,
  packages: /^(?:VIRTUAL_ENV|CONDA_PREFIX|UV_PROJECT_ENVIRONMENT|PIP_(?:TARGET|PREFIX|USER)|npm_config_prefix)$/i,
};

/** A capture has only the hook's environment. Names each variable by which the call's tool may work in another place. */
export function misleadingVariables(call: ToolCall, steps: Step[], env: Env): string[] {
  const patterns = steps
    .filter(({ precaution }) => !precaution)
    .flatMap(({ kind, target, reason, door: [hop] = [] }) => {
      const { engine } = (target.connection ?? {}) as { engine?: string };
      const tool = kind === 'files' && /\bgit\b/.test(reason) ? 'git' : (engine ?? kind);
      // A tool beyond a hop has that place's environment.
      return PLACE_VARIABLES[hop?.via ?? tool] ?? [];
    });
  if (patterns.length === 0) return [];
  return differingVariables(call, env)
    .filter((name) => patterns.some((pattern) => pattern.test(name)))
    .map(
      (name) =>
        `what ${name} leads to in the agent's shell, where it may differ from the hook's. Export it before starting the agent`,
    );
}
