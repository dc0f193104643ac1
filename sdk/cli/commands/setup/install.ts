import { loadHarness } from '../../../integrations/harnesses/hooks.ts';
import { messageOf } from '../../../system/errors.ts';
import { addressOf } from '../../../system/service/service.ts';
import { readSettings } from '../../../system/settings/settings.ts';
import { command } from '../../command.ts';
import { installationLines, lastingSiteOf, SCOPE_OPTIONS, SCOPE_USAGE } from '../../hooks-setup.ts';

export default command({
  usage: `install HARNESS [--project | --machine]
    Adds unregret's hooks to a harness's settings, and keeps all else in them.
    ${SCOPE_USAGE}`,
  options: SCOPE_OPTIONS,
  args: [1, 1],
  async run(run) {
    const harness = await loadHarness(run.args[0] ?? '');
    const installation = await harness.install(lastingSiteOf(run, run.flags));
    run.output.result({ harness: harness.name, ...installation }, installationLines(harness.name, installation));
    try {
      addressOf(run.env, readSettings(run.env));
    } catch (error) {
      run.output.warn(messageOf(error));
    }
  },
});
