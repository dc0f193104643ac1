import { evaluate, type MemberNode, parse, tokenize, type ValueNode } from '@humanwhocodes/momoa';
import type { Node, NodeType } from 'jsonc-parser';
import { unusable } from './file.ts';
import type { Syntax } from './jsonc.ts';

/** JSON5, which adds bare keys and single quotes, as the tree that `Jsonc` edits. */
export const json5: Syntax = (file, text) => {
  try {
    const tokens = tokenize(text, { mode: 'json5' });
    const comments = tokens.filter(({ type }) => type.endsWith('Comment'));
    return {
      root: tokens.length > comments.length ? convert(parse(text, { mode: 'json5' }).body) : undefined,
      comments: comments.map(({ loc }) => [loc.start.offset, loc.end.offset]),
    };
  } catch (error) {
    const { line, message } = error as Error & { line?: number };
    throw unusable(file, line, `this is not JSON5 (${message.replace(/\.? \(\d+:\d+\)$/, '')})`);
  }
};

function convert(source: ValueNode | MemberNode | MemberNode['name'], parent?: Node): Node {
  const { start, end } = source.loc;
  const place = { offset: start.offset, length: end.offset - start.offset, parent };
  const branch = (type: NodeType, sources: Parameters<typeof convert>[0][]): Node => {
    const node = { type, ...place, children: [] as Node[] };
    node.children = sources.map((child) => convert(child, node));
    return node;
  };
  switch (source.type) {
    case 'Object':
      return branch('object', source.members);
    case 'Member':
      return branch('property', [source.name, source.value]);
    case 'Array':
      return branch(
        'array',
        source.elements.map(({ value }) => value),
      );
    case 'Identifier':
      return { type: 'string', value: source.name, ...place };
    default: {
      const value = evaluate(source);
      return { type: value === null ? 'null' : (typeof value as NodeType), value, ...place };
    }
  }
}
