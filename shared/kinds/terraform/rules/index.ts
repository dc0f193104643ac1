import { textOf } from '../../../shell/arg.ts';
import { isLocal } from '../../../shell/context.ts';
import { pathFrom } from '../../../shell/paths.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { mayRunProgram } from '../../../shell/steering.ts';
import { assignedVariables } from '../../common/variables.ts';
import { stateAlone } from '../commands.ts';
import type { TerraformTarget } from '../target.ts';
import { inherited, isOn, type Line, lineOf } from './line.ts';
import { notePlan, rolloutOf } from './rollout.ts';

const LEGACY_PLACES = new Set(['state', 'state-out']);
const VERBS =
  /^(?:apply|destroy|plan|init|refresh|import|taint|untaint|state (?:rm|mv|push|replace-provider)|workspace (?:delete|select|new))$/;
/** Variables not passed to the capture: they don't affect the resources, or it sets them itself. */
const LEFT_OUT = /^(?:(?:OLD)?PWD|IFS|TF_CLI_ARGS\w*|TF_LOG\w*|TF_WORKSPACE)$/;
/** A provider's login or a variable's value. The settings that these name can run no more than the folder's own. */
const SETTINGS = /^(?:HOME|XDG_\w+|TF_VAR_\w+|TF_CLI_CONFIG_FILE|(?:AWS|AZURE|CLOUDSDK|KUBE)_CONFIG\w*)$/;
const PASSED = {
  test: (name: string): boolean =>
    /^[A-Za-z_]\w*$/.test(name) && !LEFT_OUT.test(name) && (SETTINGS.test(name) || !mayRunProgram(name)),
};

export const terraform: Rule = {
  programs: ['terraform', 'tofu'],
  claims: (args) => VERBS.test(lineOf(args).verb),
  apply(run) {
    const line = lineOf(run.args, inherited(run));
    const { verb, chdir = '.', operands } = line;
    if (isOn(line, 'help') || isOn(line, 'h') || isOn(line, 'dry-run')) return;
    const folder = run.resolve(chdir)?.replace(/(?<=.)\/$/, '');
    if (verb === 'plan' || verb === 'init') return prepare(run, line, folder);

    const variables = assignedVariables(run, PASSED);
    const selects = verb === 'workspace select' || verb === 'workspace new';
    const workspace = verb.startsWith('workspace') ? textOf(operands[0]) : folder && selected(run, folder);
    if (selects && folder)
      run.change(settingsFile(run, folder, 'environment'), workspace ? { leaves: { text: workspace } } : {});
    if (selects && verb !== 'workspace new' && !isOn(line, 'or-create') && folder) return;

    const what = `${run.program} ${verb}`;
    const elsewhere = line.flags.some(({ name }) => LEGACY_PLACES.has(name));
    if (!folder || !variables || workspace === undefined || elsewhere)
      return run.gap('unresolved', `${what} works on a state that a capture cannot find before it runs`, !selects);
    const rolls = verb === 'apply' || verb === 'destroy';
    if (rolls && replacesState(run, folder))
      run.gap(
        'unresolved',
        `the call replaces the state before ${what}, so what that destroys is not known. Run it as a call of its own`,
        true,
      );
    if (verb === 'state push') run.change(`${folder}/terraform.tfstate`, { covered: true });

    const program = run.program as TerraformTarget['program'];
    const rollout = rolls ? rolloutOf(run, line, folder) : undefined;
    const target: TerraformTarget = { program, folder, workspace: workspace ?? undefined, variables, rollout };
    run.step({ kind: 'terraform', target, reason: `${what} changes the state${rolls ? ' and its resources' : ''}` });
    if (rollout) run.gap('unsupported', stateAlone(target), rollout.destroy);
  },
};

function settingsFile(run: Invocation, folder: string, name: string): string {
  return pathFrom(folder, `${run.env('TF_DATA_DIR') || '.terraform'}/${name}`);
}

/** Whether an earlier command of the call puts another state file, or another backend, in place. */
function replacesState(run: Invocation, folder: string): boolean {
  const files = [`${folder}/terraform.tfstate`, settingsFile(run, folder, 'terraform.tfstate')];
  return isLocal(run.door) && files.some((file) => run.changed(file) && run.kindOf(file) !== null);
}

/** `null` for the one that is selected before the call, and `undefined` if it is not known. */
function selected(run: Invocation, folder: string): string | null | undefined {
  const named = run.env('TF_WORKSPACE');
  if (named || (named === undefined && run.assigned.has('TF_WORKSPACE'))) return named;
  const file = settingsFile(run, folder, 'environment');
  if (run.door.length > 0 || !run.changed(file)) return null;
  const text = run.read(file);
  return text === null ? 'default' : text?.trim();
}

/**
 * `plan` and `init` run providers and modules, so they stay opaque. What they leave is noted for the call's later
 * commands.
 */
function prepare(run: Invocation, line: Line, folder: string | undefined): void {
  run.opaque(`${run.program} ${line.verb} runs or fetches providers and modules`);
  if (folder === undefined) return;
  if (line.flags.some(({ name }) => ['backend-config', 'reconfigure', 'migrate-state'].includes(name)))
    run.change(settingsFile(run, folder, 'terraform.tfstate'), { covered: true });
  notePlan(run, line, folder);
}
