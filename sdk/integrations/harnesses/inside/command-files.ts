/** The files that make a harness know our command's name. They grant nothing and run nothing. */

export interface CommandFiles {
  /** As the person types it. */
  word: string;
  /** Each file's text, by its path from the folder of the hooks' settings. */
  files: Record<string, string>;
  /** The other paths there at which a command or skill would have this name. */
  rivals?: string[];
  /** For the machine's settings, the folder within theirs. Without it, a machine has no commands. */
  machineFolder?: string;
}

/** The comment by which an uninstall knows a file. */
export const SIGNATURE = '# Written by `unregret install`, which replaces it. `unregret uninstall` removes it.';

export const DESCRIPTION = 'Go back to before a prompt, in files, git and databases';

/** What the model gets if the hook is off. */
export const IF_UNANSWERED =
  "unregret's hook should have answered this command, and did not. Run nothing. Tell the user that `unregret doctor` on a terminal says why.";

export const CLAUDE_CODE_COMMAND: CommandFiles = {
  word: '/unregret',
  files: {
    'commands/unregret.md': `---
${SIGNATURE}
description: ${DESCRIPTION}
argument-hint: "[list | WHEN | redo | checkpoint NAME]"
disable-model-invocation: true
---
${IF_UNANSWERED}
`,
  },
  rivals: ['skills/unregret/SKILL.md'],
  machineFolder: '.claude',
};

/** Codex takes no slash commands but its own. A skill is called with `$`. */
export const CODEX_COMMAND: CommandFiles = {
  word: '$unregret',
  files: {
    'skills/unregret/SKILL.md': `---\n${SIGNATURE}\nname: unregret\ndescription: ${DESCRIPTION}\n---\n${IF_UNANSWERED}\n`,
    'skills/unregret/agents/openai.yaml': `${SIGNATURE}\npolicy:\n  allow_implicit_invocation: false\n`,
  },
  rivals: ['../.agents/skills/unregret/SKILL.md'],
  machineFolder: '.',
};

/** Gemini CLI's hook gets the command's text, so that starts with what was typed. */
export const GEMINI_COMMAND: CommandFiles = {
  word: '/unregret',
  files: {
    'commands/unregret.toml': `${SIGNATURE}\ndescription = "${DESCRIPTION}"\nprompt = """/unregret {{args}}\n\n${IF_UNANSWERED}"""\n`,
  },
  rivals: ['skills/unregret/SKILL.md'],
};
