import type { Harness } from './harness.ts';

/** The adapters by name, each loaded when its first event arrives. */
export const HARNESSES: Record<string, () => Promise<Harness>> = {
  'claude-code': async () => (await import('./claude-code.ts')).claudeCode,
  codex: async () => (await import('./codex.ts')).codex,
  hermes: async () => (await import('./hermes.ts')).hermes,
  openhands: async () => (await import('./openhands.ts')).openhands,
  deepseek: async () => (await import('./deepseek.ts')).deepseek,
  openclaw: async () => (await import('./openclaw.ts')).openclaw,
  'gemini-cli': async () => (await import('./gemini-cli.ts')).geminiCli,
  copilot: async () => (await import('./copilot.ts')).copilot,
  opencode: async () => (await import('./opencode.ts')).opencode,
  cursor: async () => (await import('./cursor.ts')).cursor,
  vscode: async () => (await import('./vscode.ts')).vscode,
};
