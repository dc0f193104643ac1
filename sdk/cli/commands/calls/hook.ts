import { HARNESSES } from '../../../integrations/harnesses/registry.ts';
import { command } from '../../command.ts';
import { hook } from '../../hook.ts';

export default command({
  usage: `hook HARNESS
    Takes one event on standard input, and answers in the harness's dialect.
    HARNESS is one of ${Object.keys(HARNESSES).join(', ')}.
    \`hook status-line\` takes the input of Claude Code's status line, and prints what this turn changed.`,
  args: [1, 1],
  run: ({ args: [harness = ''], self, env, cwd }) => hook(harness, { self, env, cwd }),
});
