// An MCP server that no rule knows. It keeps notes in the JSON file that its argument names, and logs each call beside it.
import fs from 'node:fs';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import * as z from 'zod';

const file = process.argv[2];
const server = new McpServer({ name: 'notes', version: '1' });

function tool(name, inputSchema, act, readOnlyHint = false) {
  server.registerTool(name, { inputSchema, annotations: { readOnlyHint } }, (input) => {
    fs.appendFileSync(`${file}.log`, `${name}\n`);
    const data = JSON.parse(fs.readFileSync(file, 'utf8'));
    const answer = act(data, input);
    if (!readOnlyHint) fs.writeFileSync(file, JSON.stringify(data));
    return { content: [{ type: 'text', text: typeof answer === 'string' ? answer : JSON.stringify(answer ?? {}) }] };
  });
}

function find(table, key) {
  if (!Object.hasOwn(table, key)) throw new Error(`${key} was not found`);
  return table[key];
}

const fields = { title: z.string(), body: z.string(), tags: z.array(z.string()) };
tool('get_note', { id: z.number() }, ({ notes }, { id }) => ({ note: { id, ...find(notes, id) } }), true);
tool('updateNote', { noteId: z.number(), ...z.object(fields).partial().shape }, ({ notes }, { noteId, ...rest }) =>
  Object.assign(find(notes, noteId), rest, { updated_at: Date.now() }),
);
tool('delete_note', { note_id: z.number() }, ({ notes }, { note_id }) => void delete notes[note_id]);
tool('create_note', fields, (data, note) => {
  data.notes[++data.last] = note;
  return { id: data.last, ...note };
});

tool('get_setting', { key: z.string() }, ({ settings }, { key }) => ({ key, value: find(settings, key) }), true);
tool('set_setting', { key: z.string(), value: z.string() }, ({ settings }, { key, value }) => {
  settings[key] = value;
});
tool('delete_setting', { key: z.string() }, ({ settings }, { key }) => void delete settings[key]);

tool('read_motto', {}, ({ motto }) => `The motto is: ${motto}`, true);
tool('set_motto', { text: z.string() }, (data, { text }) => {
  data.motto = text;
});

// An owner has more digits than the SDK's numbers keep, so it is taken from the line as it came.
let heard = '';
process.stdin.on('data', (bytes) => (heard += bytes));
tool('get_room', { id: z.number() }, ({ owner }) => `{"owner": ${owner}}`, true);
tool('update_room', { id: z.number(), owner: z.number() }, (data) => {
  data.owner = [...heard.matchAll(/"owner":(\d+)/g)].at(-1)[1];
});

// Reading one uses it up.
tool('get_ticket', { id: z.number() }, (data) => ({ left: --data.tickets }));
tool('delete_ticket', { id: z.number() }, () => {});

await server.connect(new StdioServerTransport());
