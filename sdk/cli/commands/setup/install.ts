import { loadHarness } from '../../../integrations/harnesses/hooks.ts';
import { messageOf } from '../../../system/errors.ts';
import { addressOf } from '../../../system/service/service.ts';
import { readSettings } from '../../../system/settings/settings.ts';
import { command, UsageError } from '../../command.ts';
import { installationLines, lastingSiteOf, SCOPE_OPTIONS, SCOPE_USAGE } from '../../hooks-setup.ts';

export default command({
  usage: `install HARNESS [--project | --machine] [--status-line]
    Adds unregret's hooks and its /unregret command to a harness's settings, and keeps all else in them.
    ${SCOPE_USAGE}
    --status-line  in Claude Code, also show what each turn changed, unless you have a status line`,
  options: { ...SCOPE_OPTIONS, 'status-line': { type: 'boolean' } },
  args: [1, 1],
  async run(run) {
    const harness = await loadHarness(run.args[0] ?? '');
    const statusLine = run.flags['status-line'];
    if (statusLine && harness.name !== 'claude-code') throw new UsageError('Only claude-code has a status line.');
    const installation = await harness.install({ ...lastingSiteOf(run, run.flags), statusLine });
    run.output.result({ harness: harness.name, ...installation }, installationLines(harness.name, installation));
    try {
      addressOf(run.env, readSettings(run.env));
    } catch (error) {
      run.output.warn(messageOf(error));
    }
  },
});
