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
  /** The name of its prompt event, if the answer to that can add to the agent's context. */
  briefsOn?: string;
  /** If absent, the call runs unchanged. */
  rewrite?(command: string, payload: unknown): HookReply;
}

export function replies({ stop, warn, rewrite, briefsOn, neutral }: Answers): Harness['reply'] {
  const pass = neutral ? answer(neutral) : SILENCE;
  return (decision, payload) => {
    switch (decision.action) {
      case 'pass':
        return pass;
      case 'warn':
        return warn?.(decision.message, payload as Arguments) ?? { ...pass, stderr: `${decision.message}\n` };
      case 'brief':
        return briefsOn
          ? answer({ hookSpecificOutput: { hookEventName: briefsOn, additionalContext: decision.message } })
          : pass;
      case 'rewrite':
        return rewrite?.(decision.command, payload) ?? pass;
      default:
        return stop(decision.message, decision.action);
    }
  };
}

/** Even a denial exits with 0: harnesses disagree on what any other status means. */
export function answer(body: object): HookReply {
  return { ...SILENCE, stdout: `${JSON.stringify(body)}\n` };
}

export function shown(systemMessage: string): HookReply {
  return answer({ systemMessage });
}

/** Asks the agent to relay a warning, where the person cannot be addressed. Also logs it. */
export function throughAgent(field: string, message: string): HookReply {
  return { ...answer({ [field]: `Tell the user this, word for word: ${message}` }), stderr: `${message}\n` };
}
