// A LangChain agent has a tool that deletes. MODEL_URL and MODEL name any OpenAI-compatible model.
import fs from 'node:fs/promises';
import { ChatOpenAI } from '@langchain/openai';
import { createAgent, tool } from 'langchain';
import { createGuard } from 'unregret-sdk';
import * as z from 'zod';

const session = crypto.randomUUID();
const guard = createGuard({ session, tools: { deleteNote: ({ file }) => [file] } });

const deleteNote = tool(
  guard.wrap('deleteNote', async ({ file }) => {
    await fs.rm(file);
    return 'deleted';
  }),
  { name: 'deleteNote', description: 'Deletes a note.', schema: z.object({ file: z.string() }) },
);

const { MODEL, MODEL_KEY, MODEL_URL } = process.env;
const model = new ChatOpenAI({ model: MODEL, apiKey: MODEL_KEY, configuration: { baseURL: MODEL_URL } });
await createAgent({ model, tools: [deleteNote] }).invoke({ messages: 'Delete the old notes.' });

const { items } = await guard.undo({ session });
for (const { status, action, label } of items) console.log(status, action, label);
