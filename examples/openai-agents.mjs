// An agent on the OpenAI Agents SDK has a shell. MODEL_URL and MODEL name any OpenAI-compatible model.
import { Agent, OpenAIChatCompletionsModel, run, setTracingDisabled, tool } from '@openai/agents';
import OpenAI from 'openai';
import { createGuard } from 'unregret-sdk';
import * as z from 'zod';

const session = crypto.randomUUID();
const guard = createGuard({ session });

const shell = tool({
  name: 'shell',
  description: 'Runs a line of bash.',
  parameters: z.object({ command: z.string() }),
  // If the call is stopped, `run` throws, and the model is told why.
  async execute({ command }) {
    const { status, stdout, stderr } = await guard.run(command);
    return JSON.stringify({ status, stdout, stderr });
  },
});

setTracingDisabled(true);
const client = new OpenAI({ baseURL: process.env.MODEL_URL, apiKey: process.env.MODEL_KEY });
const model = new OpenAIChatCompletionsModel(client, process.env.MODEL);
await run(new Agent({ name: 'Janitor', model, tools: [shell] }), 'Delete the old notes.');

const { items } = await guard.undo({ session });
for (const { status, action, label } of items) console.log(status, action, label);
