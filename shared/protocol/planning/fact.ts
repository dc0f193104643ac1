import * as z from 'zod';
import { ProjectDatabase, ServerDatabase } from '../servers/database.ts';
import { KnownServer } from '../servers/mcp.ts';
import { AbsolutePath } from './call.ts';

const env = z.object({ kind: z.literal('env'), name: z.string().max(256) });
const path = z.object({ kind: z.literal('path'), path: AbsolutePath });
const glob = z.object({ kind: z.literal('glob'), pattern: AbsolutePath });
const links = z.object({ kind: z.literal('links'), pattern: AbsolutePath });
const real = z.object({ kind: z.literal('real'), path: AbsolutePath });
const shell = z.object({ kind: z.literal('shell') });
const file = z.object({ kind: z.literal('file'), path: AbsolutePath });
const output = z.object({ kind: z.literal('output'), command: z.string(), cwd: AbsolutePath });
const mcp = z.object({ kind: z.literal('mcp'), server: z.string() });
const workspace = z.object({ kind: z.literal('workspace') });
const databases = z.object({ kind: z.literal('databases'), folder: AbsolutePath });

const definitions = z.record(z.string(), z.string().nullable()).optional();

/** The shell that runs a call, and what its profiles and earlier commands may have given it. */
export const AgentShell = z.object({
  program: z.string().max(256).optional().meta({ description: 'Its name. Left out, it is bash or zsh.' }),
  variables: definitions.meta({ description: 'By name. `null` is a value that the client cannot or will not tell.' }),
  commands: definitions.meta({ description: "An alias's text, or `null` for a function." }),
  options: z.array(z.string()).optional().meta({ description: 'As `shopt -s` and `setopt` name them.' }),
});
export type AgentShell = z.infer<typeof AgentShell>;

/** Something about the client's machine that the planner needs to know. */
export const Question = z
  .discriminatedUnion('kind', [env, path, real, glob, links, shell, file, output, mcp, workspace, databases])
  .meta({ id: 'Question' });
export type Question = z.infer<typeof Question>;

/**
 * A question with its answer. `value: null` says that the thing does not exist. No `value` at all says that the client
 * cannot or will not tell, and the planner must then do without.
 */
export const Fact = z
  .discriminatedUnion('kind', [
    env.extend({ value: z.string().nullish() }),
    // What is there, after following symbolic links.
    path.extend({ value: z.enum(['file', 'folder', 'other']).nullish() }),
    // The same place with no symbolic link in its path. It need not exist.
    real.extend({ value: AbsolutePath.nullish() }),
    // The absolute paths that match, sorted.
    glob.extend({ value: z.array(z.string()).nullish() }),
    // The matches that a symbolic link puts outside the folder where the pattern starts. Hidden names and letter case
    // do not count, `**` is any number of real folders, and `***` also follows links.
    links.extend({ value: z.array(AbsolutePath).nullish() }),
    // Never asked. A client adds it when the call's shell is not simply bash with the environment of the `env` facts.
    shell.extend({ value: AgentShell.nullish() }),
    // The text of a script, a package.json or a Makefile that the call runs.
    file.extend({ value: z.string().nullish() }),
    // The standard output of a provably read-only command, whatever its exit status.
    output.extend({ value: z.string().nullish() }),
    // The server of this name, if it runs behind `unregret mcp wrap` or the harness's settings describe it.
    mcp.extend({ value: KnownServer.extend({ databases: z.array(ServerDatabase).optional() }).nullish() }),
    // The database servers that the environment and the dotenv files name, from a folder up. Never a password.
    databases.extend({ value: z.array(ProjectDatabase).nullish() }),
    // The standing set: the workspace, the paths listed under `protect`, and the databases seen from the call's folder.
    workspace.extend({
      value: z
        .object({ root: AbsolutePath, protect: z.array(AbsolutePath), databases: z.array(ProjectDatabase).optional() })
        .nullish(),
    }),
  ])
  .meta({ id: 'Fact' });
export type Fact = z.infer<typeof Fact>;

export type Answer<Q extends Question> = Extract<Fact, { kind: Q['kind'] }>['value'];
