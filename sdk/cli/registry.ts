import type { Command } from './command.ts';

interface Listed {
  summary: string;
  load(): Promise<{ default: Command }>;
}

/** The commands, under the headings of `unregret help`. A new one is one file, and one line here. */
export const COMMANDS: Record<string, Record<string, Listed>> = {
  'Get something back': {
    rewind: {
      summary: 'go back to before a prompt, a checkpoint or a time',
      load: () => import('./commands/recover/rewind.ts'),
    },
    redo: { summary: 'take back the last undo or rewind', load: () => import('./commands/recover/redo.ts') },
    checkpoint: { summary: 'name this moment', load: () => import('./commands/recover/checkpoint.ts') },
    undo: {
      summary: 'take back the last change, a call or a session',
      load: () => import('./commands/recover/undo.ts'),
    },
    list: { summary: 'the calls that changed something', load: () => import('./commands/recover/list.ts') },
    show: { summary: 'what one backup holds', load: () => import('./commands/recover/show.ts') },
    diff: {
      summary: 'what a call or a session changed, line by line',
      load: () => import('./commands/recover/diff.ts'),
    },
    log: { summary: 'the calls that changed a path', load: () => import('./commands/recover/log.ts') },
    restore: { summary: "one file's or folder's saved version", load: () => import('./commands/recover/restore.ts') },
    export: { summary: 'a whole backup as plain files', load: () => import('./commands/recover/export.ts') },
    console: { summary: 'all of it in a browser, signed in', load: () => import('./commands/recover/console.ts') },
  },
  'Set up': {
    init: { summary: 'choose a service, and install hooks', load: () => import('./commands/setup/init.ts') },
    login: { summary: 'sign in with OIDC, as a person or a CI job', load: () => import('./commands/setup/login.ts') },
    logout: { summary: 'forget the sign-in', load: () => import('./commands/setup/logout.ts') },
    install: { summary: "add one harness's hooks", load: () => import('./commands/setup/install.ts') },
    uninstall: { summary: 'remove them, or everything', load: () => import('./commands/setup/uninstall.ts') },
    pause: { summary: 'save nothing for a while', load: () => import('./commands/setup/pause.ts') },
    resume: { summary: 'end a pause', load: () => import('./commands/setup/resume.ts') },
    doctor: { summary: 'check that hooks fire and backups arrive', load: () => import('./commands/setup/doctor.ts') },
    status: { summary: 'what is covered, and what is left out', load: () => import('./commands/setup/status.ts') },
    protect: { summary: 'save a path outside the workspace too', load: () => import('./commands/setup/protect.ts') },
    config: { summary: "this machine's settings", load: () => import('./commands/setup/config.ts') },
    scan: { summary: 'what your agents have changed so far', load: () => import('./commands/setup/scan.ts') },
    demo: { summary: 'a loss and its undo, in a scratch folder', load: () => import('./commands/setup/demo.ts') },
  },
  'Protect a call': {
    run: { summary: 'protect and run one command', load: () => import('./commands/calls/run.ts') },
    watch: { summary: 'start an agent so that its calls are watched', load: () => import('./commands/calls/watch.ts') },
    plan: { summary: 'what would be saved before a command, and why', load: () => import('./commands/calls/plan.ts') },
    classify: { summary: 'a verdict for each line of shell', load: () => import('./commands/calls/classify.ts') },
    mcp: {
      summary: "guard an MCP server's tools, or let an agent undo",
      load: () => import('./commands/calls/mcp.ts'),
    },
    slash: {
      summary: 'answer /unregret inside an agent; hooks run it',
      load: () => import('./commands/calls/slash.ts'),
    },
    hook: { summary: "answer one event of a harness's", load: () => import('./commands/calls/hook.ts') },
  },
  Maintain: {
    flush: { summary: 'wait for uploads', load: () => import('./commands/upkeep/flush.ts') },
    verify: { summary: 'read backups back', load: () => import('./commands/upkeep/verify.ts') },
    stop: { summary: 'end the background process', load: () => import('./commands/upkeep/stop.ts') },
    resident: {
      summary: 'be the background process; hooks start it',
      load: () => import('./commands/upkeep/resident.ts'),
    },
  },
  'Run it for an organisation': {
    keys: { summary: 'custody, recovery kits and rotation', load: () => import('./commands/admin/keys.ts') },
    serve: { summary: 'the service, on Node', load: () => import('./commands/admin/serve.ts') },
    org: { summary: 'create organisations, as the operator', load: () => import('./commands/admin/org.ts') },
    token: { summary: 'create, list and revoke tokens', load: () => import('./commands/admin/token.ts') },
    trust: { summary: 'who may sign in with OIDC', load: () => import('./commands/admin/trust.ts') },
    members: {
      summary: "each member's clients, and how they are doing",
      load: () => import('./commands/admin/members.ts'),
    },
    audit: { summary: 'who did what', load: () => import('./commands/admin/audit.ts') },
    policy: {
      summary: 'show or change retention, quotas and privacy',
      load: () => import('./commands/admin/policy.ts'),
    },
    model: { summary: 'a model for calls that no rule knows', load: () => import('./commands/admin/model.ts') },
    rules: { summary: 'add, test and approve rules', load: () => import('./commands/admin/rules.ts') },
    usage: { summary: 'backups, bytes and model cost', load: () => import('./commands/admin/usage.ts') },
    pin: { summary: 'keep a backup past its expiry', load: () => import('./commands/admin/pin.ts') },
    hold: { summary: 'place, list and release legal holds', load: () => import('./commands/admin/hold.ts') },
    purge: {
      summary: "delete for good: a backup, a member's, or a path's",
      load: () => import('./commands/admin/purge.ts'),
    },
  },
};
