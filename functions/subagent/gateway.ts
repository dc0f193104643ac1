// The one file that loads the AI SDK. Import it lazily.
import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import {
  generateText,
  jsonSchema,
  type LanguageModel,
  type LanguageModelUsage,
  type ModelMessage,
  ToolChoiceViolationError,
} from 'ai';
import * as z from 'zod';
import type { Endpoint } from '../../shared/protocol/planning/model.ts';
import { ModelFault } from './fault.ts';
import type { Fetch } from './settings.ts';

const LONGEST_REPLY_BYTES = 256 << 10;
const CACHED = { anthropic: { cacheControl: { type: 'ephemeral' } } };

export type Message = ModelMessage;

export interface Prompt {
  /** The same for every call and organisation, so that an endpoint can cache it. */
  instructions: string;
  messages: Message[];
  /** With tools, the answer must call one. */
  tools?: Record<string, { description: string; input: z.ZodType }>;
  maxOutputTokens: number;
}

export interface Answer {
  text: string;
  /** The model's tool calls. Their input has not been validated. */
  calls: { id: string; name: string; input: unknown }[];
  /** The answer, as the next request must repeat it. */
  messages: Message[];
  usage: LanguageModelUsage;
}

export async function generate(endpoint: Endpoint, send: Fetch, prompt: Prompt, signal: AbortSignal): Promise<Answer> {
  const { instructions, messages, tools, maxOutputTokens } = prompt;
  const offered = Object.entries(tools ?? {}).map(([name, { description, input }]) => [
    name,
    {
      description,
      inputSchema: jsonSchema(z.toJSONSchema(input, { target: 'draft-7', override: unbounded }) as object),
    },
  ]);
  const result = await generateText({
    model: modelAt(endpoint, send),
    instructions: { role: 'system', content: instructions, providerOptions: CACHED },
    messages: messages.map((message, at) =>
      tools && at === messages.length - 1 ? { ...message, providerOptions: CACHED } : message,
    ),
    ...(tools && { tools: Object.fromEntries(offered), toolChoice: 'required' }),
    maxOutputTokens,
    // Don't retry: a call is waiting, and falling back to Tiers 1 to 3 is a better use of its time.
    maxRetries: 0,
    abortSignal: signal,
    telemetry: { isEnabled: false },
    onWarning: () => {},
  }).catch((error) => {
    if (signal.aborted) throw new ModelFault('the model did not answer in time', true);
    if (ToolChoiceViolationError.isInstance(error)) {
      throw new ModelFault(
        error.finishReason === 'content-filter' ? 'the model refused' : 'the model answered with no plan',
        true,
      );
    }
    throw error instanceof ModelFault ? error : new ModelFault("the model's answer was malformed", true);
  });
  return {
    text: result.text,
    calls: result.toolCalls.map(({ toolCallId: id, toolName: name, input }) => ({ id, name, input })),
    messages: result.response.messages.filter(({ role }) => role === 'assistant'),
    usage: result.usage,
  };
}

/** A local server turns a schema into a grammar, which a large bound makes too large. The answer is checked anyway. */
function unbounded({ jsonSchema: schema }: { jsonSchema: { maxLength?: number } }): void {
  delete schema.maxLength;
}

/** The key is always given, or the SDK would look for one in the environment. */
function modelAt({ api, url: baseURL, name, key: apiKey = '' }: Endpoint, send: Fetch): LanguageModel {
  const fetch: typeof globalThis.fetch = (url, init) =>
    exchange(send, new Request(url, { ...init, redirect: 'manual' }));
  return api === 'anthropic'
    ? createAnthropic({ baseURL, apiKey, fetch })(name)
    : createOpenAICompatible({ name: 'endpoint', baseURL, apiKey, fetch })(name);
}

async function exchange(send: Fetch, request: Request): Promise<Response> {
  const response = await send(request).catch(() => undefined);
  if (!response) throw new ModelFault("the model's endpoint could not be reached");
  if (response.status !== 200) {
    await response.body?.cancel();
    throw new ModelFault(`the model's endpoint answered ${response.status}`);
  }
  let size = 0;
  const pieces: Uint8Array[] = [];
  for await (const piece of response.body ?? []) {
    size += piece.length;
    if (size > LONGEST_REPLY_BYTES) throw new ModelFault("the model's answer was too long", true);
    pieces.push(piece);
  }
  return new Response(new Blob(pieces), { headers: { 'content-type': 'application/json' } });
}
