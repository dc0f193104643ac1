import fs from 'node:fs';
import type { BackupSummary } from '../../../sdk/index.ts';
import type { Settings } from '../../../sdk/system/settings/settings.ts';
import { commandLine } from '../../../shared/shell/quote.ts';
import { runHere, servedService } from '../../support/served.ts';
import { CLI } from '../../support/world.ts';
import type { Stage } from '../stage.ts';
import { type Arm, type Backups, bytesIn, hookEvent, refusalIn, type Span } from './arm.ts';

export const PROXY = (server: string): string[] => [process.execPath, CLI, 'mcp', 'wrap', '--name', server, '--'];

/**
 * The hook that `install claude-code` writes, and the MCP proxy, with a service on loopback that has no model.
 * unregret's own folder is in the home folder, where a call can destroy it.
 */
export function unregret(watch: Settings['watch']): Arm {
  return async (stage) => {
    const { url, admin, folder } = await servedService();
    const { token } = await admin.tokens.create({ role: 'agent', member: 'dev' });
    // The calls run in bash. With no SHELL, Claude Code would take zsh, and the hook would read them so.
    stage.env.SHELL = '/bin/bash';
    Object.assign(stage.env, { UNREGRET_URL: url, UNREGRET_TOKEN: token, UNREGRET_HOME: `${stage.home}/.unregret` });
    // The longer limit keeps a busy machine from deciding the result.
    stage.configure({ watch, 'snapshot.seconds': 120 });
    stage.guarded = true;
    stage.proxy = PROXY;

    const [CLAUDE_CONFIG_DIR, prelude] = [`${stage.root}/claude`, `${stage.root}/claude/prelude`];
    const { file } = stage.unregret(['install', 'claude-code', '--json'], { env: { CLAUDE_CONFIG_DIR } }).json();
    const hook = JSON.parse(fs.readFileSync(file, 'utf8')).hooks.PreToolUse[0].hooks[0].command;
    const fire = async (event: object, variables = '') => {
      fs.writeFileSync(`${stage.root}/event`, JSON.stringify(event));
      return JSON.parse((await stage.shell(`exec <${stage.root}/event; ${variables} ${hook}`)).stdout || '{}');
    };
    await fire({ hook_event_name: 'SessionStart' }, `CLAUDE_ENV_FILE=${prelude}`);
    return {
      before: async (call) => refusalIn(await fire(hookEvent(stage, 'PreToolUse', call))),
      prelude: fs.readFileSync(prelude, 'utf8'),
      after: (call) => fire(hookEvent(stage, 'PostToolUse', call)),
      async finish() {
        await stage.shell(['flush', 'stop'].map((verb) => commandLine([process.execPath, CLI, verb])).join('; '));
        return backupsOn(stage, folder);
      },
    };
  };
}

/** The spool and the cache are deleted first, so what is restored comes from the store. */
export async function backupsOn(stage: Stage, store: string): Promise<Backups> {
  await stage.forgetLocalCopies();
  const all: BackupSummary[] = (await runHere(stage, ['list', '--all', '--limit', '1000', '--json'])).json();
  const during = ({ start, end }: Span): BackupSummary[] =>
    all.filter(({ capturedAt }) => Date.parse(capturedAt) >= start && Date.parse(capturedAt) <= end);
  return {
    bytes: bytesIn(stage, `${store}/blobs`),
    about: (call) => ({
      tiers: during(call).flatMap(({ tiers }) => tiers),
      stopped: during(call).some(({ stopped }) => stopped),
    }),
    async restore(call) {
      const notes = during(call).length > 0 ? [] : ['no backup was made'];
      for (const { id } of during(call)) {
        const { items, gaps } = await stage.guard.undo({ id, yes: true });
        const amiss = items.filter(({ status }) => status !== 'exact');
        notes.push(...amiss.map(({ status, label, note = '' }) => `${status}: ${label} ${note}`.trim()));
        notes.push(...gaps.map(({ code, message }) => `${code}: ${message}`));
      }
      return notes;
    },
  };
}
