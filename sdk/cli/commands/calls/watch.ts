import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { errorCode, messageOf } from '../../../system/errors.ts';
import { writeStartup } from '../../../system/watch/startup.ts';
import { command } from '../../command.ts';

export default command({
  usage: `watch -- AGENT…
    Starts an agent so that its shell calls are watched, and exits with its status. It needs its hooks too.
    Claude Code, Codex, OpenCode, Hermes and DeepSeek Harness are watched without this.`,
  args: [1, Number.POSITIVE_INFINITY],
  takesCommand: true,
  async run({ args: [program = '', ...args], env, cwd, output }) {
    const agent = spawn(program, args, {
      cwd,
      env: { ...env, ...writeStartup(env), UNREGRET_WATCHED: '1' },
      stdio: 'inherit',
    });
    // The terminal sends its own signals to the agent too.
    for (const signal of ['SIGINT', 'SIGQUIT'] as const) process.on(signal, () => {});
    for (const signal of ['SIGTERM', 'SIGHUP'] as const) process.on(signal, () => agent.kill(signal));
    try {
      const [status, signal] = await once(agent, 'exit');
      return status ?? 128 + constants.signals[signal as NodeJS.Signals];
    } catch (error) {
      const missing = errorCode(error) === 'ENOENT';
      output.warn(`${program}: ${missing ? 'command not found' : messageOf(error)}`);
      return missing ? 127 : 126;
    }
  },
});
