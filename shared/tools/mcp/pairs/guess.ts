import * as z from 'zod';
import type { Pairing, Writer } from '../../../protocol/servers/pairing.ts';
import { plainName, readName } from './names.ts';

const MOST_DEPTH = 4;
/** Things that reading often marks as seen or takes off a queue, whatever the server claims. */
const CHANGED_BY_READING = /mail|message|notification|queue/;

const Tool = z.object({
  name: z.string(),
  inputSchema: z.object({
    properties: z.record(z.string(), z.unknown()).default({}),
    required: z.array(z.string()).default([]),
  }),
  annotations: z.object({ readOnlyHint: z.boolean().optional() }).nullish(),
});
type Tool = z.infer<typeof Tool>;

/**
 * Pairs the tools of a server that no rule knows, from its `tools/list`. A tool is taken for a reader only if its name
 * and the server's annotation both say so.
 */
export function guessPairings(listed: readonly unknown[]): Pairing[] {
  const things = new Map<string, { role: string; tool: Tool }[]>();
  for (const tool of listed.flatMap((one) => Tool.safeParse(one).data ?? [])) {
    const { role, thing } = readName(tool.name) ?? {};
    if (role === undefined || thing === undefined || CHANGED_BY_READING.test(thing)) continue;
    things.set(thing, things.get(thing) ?? []);
    things.get(thing)?.push({ role, tool });
  }

  return [...things].flatMap(([thing, tools]) => {
    const reader = tools.find(({ role, tool }) => role === 'read' && tool.annotations?.readOnlyHint === true)?.tool;
    if (!reader) return [];
    const read = { tool: reader.name, needs: reader.inputSchema.required };
    const writers = (...roles: string[]): Writer[] =>
      tools
        .filter(({ role }) => roles.includes(role))
        .map(({ role, tool }) => ({ ...writerOf(tool, reader, thing), ...(role === 'replace' && { replaces: true }) }));
    const namesOne = ({ identity }: Writer): boolean => read.needs.every((name) => Object.hasOwn(identity, name));
    const update = writers('update', 'replace').filter(namesOne);
    // A removal tool with no identifying argument may remove everything.
    const remove = writers('remove').filter((writer) => namesOne(writer) && Object.keys(writer.identity).length > 0);
    return update.length + remove.length > 0 ? [{ thing, read, update, create: writers('create'), remove }] : [];
  });
}

function writerOf({ name: tool, inputSchema: { properties, required } }: Tool, reader: Tool, thing: string): Writer {
  const readers = new Map(Object.keys(reader.inputSchema.properties).map((name) => [plainName(name, thing), name]));
  const shared = (name: string): string | undefined => readers.get(plainName(name, thing));
  const own = Object.keys(properties).filter((name) => shared(name) === undefined);
  return {
    tool,
    identity: Object.fromEntries(
      Object.keys(properties).flatMap((name) => (shared(name) ? [[shared(name), name]] : [])),
    ),
    takes: Object.fromEntries(own.map((name) => [name, typesOf(properties[name])])),
    needs: own.filter((name) => required.includes(name)),
  };
}

/** The types that a schema accepts. Empty for one that is not understood, so that no value is passed to it. */
function typesOf(schema: unknown, depth = 0): string[] {
  if (typeof schema !== 'object' || schema === null || depth > MOST_DEPTH) return [];
  const { type, items, anyOf, oneOf } = schema as Record<string, unknown>;
  const choices = [anyOf, oneOf].find(Array.isArray);
  if (choices) return choices.flatMap((choice) => typesOf(choice, depth + 1));
  return [type].flat().flatMap((one) => {
    if (one === 'array') return typesOf(items, depth + 1).map((element) => `${element}[]`);
    return typeof one !== 'string' ? [] : one === 'integer' ? 'number' : one;
  });
}
