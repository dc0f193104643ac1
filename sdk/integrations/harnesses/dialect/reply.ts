import type { Harness, HookReply } from '../harness.ts';
import type { Arguments } from './tools.ts';

const SILENCE: HookReply = { stdout: '', stderr: '', status: 0 };

export interface Answers {
  /** A harness that cannot ask takes `ask` for `deny`. */
  stop(message: string, action: 'ask' | 'deny'): HookReply;
  /** Shows the person a warning, for any event. If this returns nothing, the warning goes to the harness's log. */
  warn?(message: string, payload: Arguments): HookReply | undefined;
  /** The reply that lets a call pass, for a harness that rejects an empty one. */
  neutral?: object;
  /** The answer to a prompt that adds to the agent's context, and shows the warning if there is one. */
  brief?(message: string, warning: string | undefined): object;
  /** The answer to a prompt that keeps it from the model, and shows the person this text. */
  intercept?(message: string): object;
  /** If absent, the call runs unchanged. */
  rewrite?(command: string, payload: unknown): HookReply;
}

export function replies({ stop, warn, rewrite, brief, intercept, neutral }: Answers): Harness['reply'] {
  const pass = neutral ? answer(neutral) : SILENCE;
  const reply: Harness['reply'] = (decision, payload) => {
    switch (decision.action) {
      case 'pass':
        return pass;
      case 'warn':
        return warn?.(decision.message, payload as Arguments) ?? { ...pass, stderr: `${decision.message}\n` };
      case 'brief':
        if (brief) return answer(brief(decision.message, decision.warning));
        return decision.warning ? reply({ action: 'warn', message: decision.warning }, payload) : pass;
      case 'answer':
        return intercept ? answer(intercept(decision.message)) : pass;
      case 'rewrite':
        return rewrite?.(decision.command, payload) ?? pass;
      default:
        return stop(decision.message, decision.action);
    }
  };
  return reply;
}

/** Briefs the agent as Claude Code does, in answer to the prompt event of this name. */
export function asContext(hookEventName: string): Answers['brief'] {
  return (additionalContext, systemMessage) => ({
    systemMessage,
    hookSpecificOutput: { hookEventName, additionalContext },
  });
}

/** Briefs the agent in one field of the answer, where the person cannot be addressed. */
export function inField(field: string): Answers['brief'] {
  return (message, warning) => ({ [field]: warning ? `${message}\n\n${relayed(warning)}` : message });
}

const relayed = (message: string): string => `Tell the user this, word for word: ${message}`;

/** Even a denial exits with 0: harnesses disagree on what any other status means. */
export function answer(body: object): HookReply {
  return { ...SILENCE, stdout: `${JSON.stringify(body)}\n` };
}

export function shown(systemMessage: string): HookReply {
  return answer({ systemMessage });
}

/** Asks the agent to relay a warning, where the person cannot be addressed. Also logs it. */
export function throughAgent(field: string, message: string): HookReply {
  return { ...answer({ [field]: relayed(message) }), stderr: `${message}\n` };
}
