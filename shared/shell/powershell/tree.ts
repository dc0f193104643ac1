/** PowerShell's syntax, reduced to what decides which commands run and what they are given. */
export type Node =
  | { type: 'literal'; value: string | number }
  | { type: 'text'; parts: Node[] }
  | { type: 'variable'; name: string }
  | { type: 'array'; items: Node[] }
  | { type: 'group'; opener: '(' | '$(' | '@('; body: Node[] }
  | { type: 'table'; entries: [key: Node, value: Node][] }
  | BlockNode
  | { type: 'type'; name: string }
  | { type: 'cast'; name: string; operand: Node }
  | { type: 'unary'; operator: string; operand: Node }
  | { type: 'binary'; operator: string; left: Node; right: Node }
  | { type: 'member'; target: Node; name: Node; args: Node[] | undefined; isStatic: boolean }
  | { type: 'index'; target: Node; index: Node }
  | { type: 'assign'; target: Node; operator: string; value: Node }
  | CommandNode
  | { type: 'pipeline'; stages: Stage[]; background: boolean }
  /** With no condition, either way may be taken. */
  | { type: 'if'; condition?: Node; body: Node[]; otherwise: Node[] }
  | { type: 'foreach'; name: string; list: Node; body: Node[] }
  | { type: 'loop'; start: Node[]; condition: Node[]; body: Node[]; step: Node[] }
  | { type: 'try'; body: Node[]; handlers: Node[][]; last: Node[] }
  | { type: 'function'; name: string; block: BlockNode }
  | { type: 'jump'; jump: Jump; value?: Node };

export type Jump = 'return' | 'exit' | 'throw' | 'break' | 'continue';

export interface BlockNode {
  type: 'block';
  parameters: DeclaredParameter[];
  body: Node[];
  source: string;
}

export interface DeclaredParameter {
  name: string;
  type?: string;
  initial?: Node;
}

export interface CommandNode {
  type: 'command';
  name: Node;
  /** `. script`, which runs in the caller's scope. */
  dotted: boolean;
  args: ArgumentNode[];
}

export interface ArgumentNode {
  /** `bare` is unquoted, and `verbatim` is the rest of the line after `--%`. */
  form: 'bare' | 'quoted' | 'splat' | 'verbatim';
  /** `-Name`, or `-Name:` before a value. */
  parameter?: string;
  value?: Node;
}

export interface Stage {
  node: Node;
  /** `stream` is a digit or `*`. With no target, the stream is merged into the output. */
  redirects: { stream: string; target?: Node }[];
}
