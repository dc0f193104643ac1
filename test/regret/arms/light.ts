import { createGuard } from '../../../sdk/client/light/index.ts';
import { servedService } from '../../support/served.ts';
import { all } from '../../support/service.ts';
import { type Arm, bytesIn, type HookCall, type Span } from './arm.ts';

/** The light SDK around shell calls and edits, with a service on loopback that has no model. It sees no MCP call and no browser. */
export const light: Arm = async (stage) => {
  const { url, admin, folder } = await servedService();
  const { token } = await admin.tokens.create({ role: 'agent', member: 'dev' });
  const guard = createGuard({ url, token, env: stage.env, cwd: stage.cwd });
  const callOf = ({ tool_input: input, tool_use_id: id }: HookCall) =>
    'command' in input ? { tool: 'shell', input, id } : { tool: 'edit', input: { paths: [input.file_path] }, id };
  return {
    async before(call) {
      const { action, message } = await guard.before(callOf(call));
      return action === 'ask' || action === 'deny' ? message : undefined;
    },
    after: async (call) => void (await guard.after(callOf(call))),
    async finish() {
      const backups = await all(admin.backups.list());
      const during = ({ start, end }: Span) =>
        backups.filter(({ capturedAt }) => Date.parse(capturedAt) >= start && Date.parse(capturedAt) <= end);
      return {
        bytes: bytesIn(stage, `${folder}/blobs`),
        about: (call) => ({ tiers: during(call).flatMap(({ tiers }) => tiers), stopped: false }),
        async restore(call) {
          const [backup] = during(call);
          if (!backup) return ['no backup was made'];
          const { items, gaps } = await guard.undo(backup.id);
          const amiss = items.filter(({ status }) => status !== 'exact');
          return [
            ...amiss.map(({ status, label, note = '' }) => `${status}: ${label} ${note}`.trim()),
            ...gaps.map(({ code, message }) => `${code}: ${message}`),
          ];
        },
      };
    },
  };
};
