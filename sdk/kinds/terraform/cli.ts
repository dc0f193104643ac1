import type * as z from 'zod';
import { withVariables } from '../../../shared/doors/engine.ts';
import type { Rollout, TerraformTarget } from '../../../shared/kinds/terraform/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { readJson, writeJson } from '../common/json.ts';
import { valuesOf } from '../common/references.ts';
import { Plan } from './plan.ts';
import { State } from './state.ts';

/** Variables that disable prompts, logging and update checks. */
const QUIET = { CHECKPOINT_DISABLE: '1', TF_INPUT: '0', TF_IN_AUTOMATION: '1', TF_LOG: '', TF_LOG_PATH: '' };
const EXTRA_ARGUMENTS = ['', '_plan', '_show', '_state', '_workspace'].map((verb) => [`TF_CLI_ARGS${verb}`, '']);

/** The plan goes to a folder of its own, and takes no lock. `$0` is `-chdir=…`, or empty. */
const PLAN = `d=$(mktemp -d) || exit; trap 'rm -rf "$d"' EXIT; trap 'exit 1' HUP INT TERM; p=$1; shift
"$p" \${0:+"$0"} plan -no-color -lock=false -input=false -out="$d/plan" "$@" >/dev/null &&
"$p" \${0:+"$0"} show -no-color -json "$d/plan"`;

/** OpenTofu or Terraform in one folder, with the call's variables. */
export class Cli {
  constructor(
    readonly target: TerraformTarget,
    readonly door: Door,
  ) {}

  async workspaces(): Promise<string[]> {
    const listing = await this.#run([this.target.program, 'workspace', 'list', '-no-color'], { workspace: 'default' });
    return Array.from(listing.matchAll(/^[* ] (\S+)$/gm), ([, name]) => name as string);
  }

  async selected(): Promise<string> {
    return (await this.#run([this.target.program, 'workspace', 'show'])).trim().split('\n').at(-1) as string;
  }

  /** `null` if there is no such workspace. Pulling the state of one would create it. */
  async pull(): Promise<Partial<State> | null> {
    const { program, workspace = 'default' } = this.target;
    if (workspace !== 'default' && !(await this.workspaces()).includes(workspace)) return null;
    return jsonIn(State.partial(), await this.#run([program, 'state', 'pull']), 'The state') ?? {};
  }

  async push(state: State): Promise<void> {
    await this.#run([this.target.program, 'state', 'push', '-'], { input: writeJson(state) });
  }

  async deleteWorkspace(): Promise<void> {
    const { program, workspace = '' } = this.target;
    await this.#run([program, 'workspace', 'delete', '-no-color', workspace], { workspace: 'default' });
  }

  async plan({ destroy, cwd, chdir, options, file }: Rollout): Promise<Plan> {
    const { program } = this.target;
    const planning = [
      chdir === undefined ? '' : `-chdir=${chdir}`,
      program,
      ...(destroy ? ['-destroy'] : []),
      ...options,
    ];
    const printed = await (file === undefined
      ? this.#run(['sh', '-c', PLAN, ...planning], { cwd })
      : this.#run([program, 'show', '-no-color', '-json', file]));
    return jsonIn(Plan, printed, 'The plan') ?? Promise.reject(new Error(`${program} printed no plan`));
  }

  /** What a script prints in the folder. */
  script(text: string): Promise<string> {
    return this.#run(['sh', '-c', text]);
  }

  async #run(argv: string[], how: { cwd?: string; workspace?: string; input?: string } = {}): Promise<string> {
    const { cwd = this.target.folder, workspace = this.target.workspace, input } = how;
    const own = Object.entries(valuesOf(this.target.variables, this.door.env));
    const set = own.filter(([, value]) => value !== undefined);
    const removed = Object.fromEntries(own.flatMap(([name, value]) => (value === undefined ? [[name, null]] : [])));
    const env = { ...Object.fromEntries([...set, ...EXTRA_ARGUMENTS]), ...QUIET, TF_WORKSPACE: workspace ?? '' };
    const { status, stdout, stderr } = await this.door.run(withVariables(removed, argv), { cwd, env, input });
    if (status !== 0) throw new Error(complaintIn(stderr) || `${this.target.program} exited with ${status}`);
    return String(stdout);
  }
}

/** Skips any warning printed before the JSON. */
function jsonIn<Shape extends z.ZodType>(shape: Shape, printed: string, what: string): z.input<Shape> | undefined {
  const start = printed.search(/^\{/m);
  return start < 0 ? undefined : readJson(shape, printed.slice(start), what);
}

/** Only the headline: the lines after it quote the configuration, secrets included. */
function complaintIn(stderr: string): string {
  const plain = stderr.replace(/\p{Cc}\[[\d;]*m|[│╷╵]/gu, '');
  return (/Error: (.*)/.exec(plain)?.[1] ?? plain.trim().split('\n')[0] ?? '').trim();
}
