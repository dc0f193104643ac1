/** A tool call that the scripted model makes. Text as `input` is for a free-form tool, such as Codex's patches. */
export interface ScriptedCall {
  name: string;
  input: Record<string, unknown> | string;
  /** Where the Responses API groups an MCP server's tools. */
  namespace?: string;
}

/** One model API: the server-sent events of a reply that makes these calls or, with none, says "done". */
export interface Wire {
  path: RegExp;
  events(calls: readonly (ScriptedCall & { id: string })[], text?: string): (object | string)[];
  /** The reply to a request that did not ask for a stream, for the APIs where that is the default. */
  whole?(calls: readonly (ScriptedCall & { id: string })[], text?: string): object;
}

const anthropic: Wire = {
  path: /\/v1\/messages$/,
  events(calls, text = 'done') {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const uses = calls.map(({ id, name, input }) => [
      { type: 'tool_use', id, name, input: {} },
      { type: 'input_json_delta', partial_json: JSON.stringify(input) },
    ]);
    const done = [
      { type: 'text', text: '' },
      { type: 'text_delta', text },
    ];
    const message = {
      id: `msg_${crypto.randomUUID()}`,
      type: 'message',
      role: 'assistant',
      model: 'm',
      content: [],
      usage,
    };
    return [
      { type: 'message_start', message },
      ...(calls.length > 0 ? uses : [done]).flatMap(([content_block, delta], index) => [
        { type: 'content_block_start', index, content_block },
        { type: 'content_block_delta', index, delta },
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: { stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn' }, usage },
      { type: 'message_stop' },
    ];
  },
  whole: (calls, text = 'done') => ({
    id: `msg_${crypto.randomUUID()}`,
    type: 'message',
    role: 'assistant',
    model: 'm',
    content: calls.length > 0 ? calls.map((call) => ({ type: 'tool_use', ...call })) : [{ type: 'text', text }],
    stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn',
    usage: { input_tokens: 1, output_tokens: 1 },
  }),
};

const responses: Wire = {
  path: /\/responses$/,
  events(calls, text = 'done') {
    const id = `resp_${crypto.randomUUID()}`;
    const uses = calls.map(({ id: call_id, name, namespace, input }) =>
      typeof input === 'string'
        ? { type: 'custom_tool_call', call_id, name, input }
        : { type: 'function_call', call_id, name, namespace, arguments: JSON.stringify(input) },
    );
    const done = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] };
    const output = calls.length > 0 ? uses : [done];
    const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
    return [
      { type: 'response.created', response: { id } },
      ...output.map((item) => ({ type: 'response.output_item.done', item })),
      { type: 'response.completed', response: { id, status: 'completed', output, usage } },
    ];
  },
};

const gemini: Wire = {
  path: /:streamGenerateContent$/,
  events(calls) {
    const uses = calls.map(({ name, input }) => ({ functionCall: { name, args: input } }));
    const content = { role: 'model', parts: calls.length > 0 ? uses : [{ text: 'done' }] };
    return [{ candidates: [{ content, finishReason: 'STOP' }], usageMetadata: { totalTokenCount: 2 } }];
  },
};

function completion(calls: Parameters<Wire['events']>[0], text = 'done') {
  const tool_calls = calls.map(({ id, name, input }, index) => ({
    index,
    id,
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
  }));
  return {
    head: { id: `chatcmpl-${crypto.randomUUID()}`, created: 0, model: 'm' },
    message: { role: 'assistant', ...(calls.length > 0 ? { tool_calls } : { content: text }) },
    finish_reason: calls.length > 0 ? 'tool_calls' : 'stop',
    usage: { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 },
  };
}

const chat: Wire = {
  path: /\/chat\/completions$/,
  events(calls) {
    const { head, message, finish_reason, usage } = completion(calls);
    const chunk = { ...head, object: 'chat.completion.chunk' };
    return [
      { ...chunk, choices: [{ index: 0, delta: message }] },
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason }], usage },
      '[DONE]',
    ];
  },
  whole(calls, text) {
    const { head, message, finish_reason, usage } = completion(calls, text);
    return { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }], usage };
  },
};

export const WIRES = [anthropic, responses, gemini, chat];
