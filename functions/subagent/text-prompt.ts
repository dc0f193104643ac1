import * as z from 'zod';
import type { Answer, Message, Prompt } from './gateway.ts';

/** A prompt and its answer as plain text, for a model that is reached through a harness and so has no tools of ours. */

const Call = z.object({ tool: z.string().max(64), input: z.unknown() });

/** The conversation is JSON, so that nothing in a call or in a probe's output can pass for another message. */
export function asText({ instructions, messages, tools }: Prompt): { instructions: string; input: string } {
  if (!tools) return { instructions, input: messages.map(textOf).join('\n') };
  const offered = Object.entries(tools).map(
    ([name, { description, input }]) =>
      `"${name}": ${description} Its input: ${JSON.stringify(z.toJSONSchema(input, { target: 'draft-7' }))}`,
  );
  const how = 'To use a tool, answer with one JSON object and nothing else: {"tool": NAME, "input": INPUT}. The tools:';
  const turns = messages.map((message) => JSON.stringify({ from: message.role, text: textOf(message) }));
  return {
    instructions: [instructions, '', how, ...offered].join('\n'),
    input: ['The conversation so far, a message on each line:', ...turns].join('\n'),
  };
}

/** Models often put words or a code fence around the object. */
export function answerIn(text: string, { tools }: Prompt): Omit<Answer, 'usage'> {
  const call = tools && Call.safeParse(parsed(text.slice(text.search(/\{\s*"/), text.lastIndexOf('}') + 1))).data;
  const calls = call ? [{ id: 'text', name: call.tool, input: call.input }] : [];
  return { text: text.trim(), calls, messages: [{ role: 'assistant', content: call ? JSON.stringify(call) : text }] };
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function textOf({ content }: Message): string {
  if (typeof content === 'string') return content;
  return content.map((part) => ('output' in part && 'value' in part.output ? part.output.value : '')).join('\n');
}
