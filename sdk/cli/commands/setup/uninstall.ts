import { loadHarness } from '../../../integrations/harnesses/hooks.ts';
import { command } from '../../command.ts';
import { SCOPE_OPTIONS, SCOPE_USAGE, siteOf } from '../../hooks-setup.ts';

export default command({
  usage: `uninstall HARNESS [--project | --machine]
    Takes unregret's hooks out of a harness's settings. Backups stay.
    ${SCOPE_USAGE}`,
  options: SCOPE_OPTIONS,
  args: [1, 1],
  async run(run) {
    const harness = await loadHarness(run.args[0] ?? '');
    const removal = await harness.uninstall(siteOf(run, run.flags));
    run.output.result({ harness: harness.name, ...removal }, [
      `${harness.name}: ${removal.changed ? 'hooks removed from' : 'there were no hooks in'} ${removal.file}`,
      ...(removal.note ? [`  ${removal.note}`] : []),
    ]);
  },
});
