import { isLiteral } from '../arg.ts';
import type { Context } from '../context.ts';
import { NUMBER, type State } from '../state.ts';
import { type Stream, unknownStream } from '../stream.ts';
import { placeOf, writtenPaths } from './cmdlets/cmdlet.ts';
import { followBlocks } from './cmdlets/objects.ts';
import { convert, invoke, runScript } from './commands.ts';
import { callMethod, callStatic } from './methods.ts';
import { negated, operate } from './operators.ts';
import type { Argument } from './parameters.ts';
import { elementOf, forget, propertyOf } from './properties.ts';
import { Session } from './session.ts';
import type { ArgumentNode, BlockNode, CommandNode, Node, Stage } from './tree.ts';
import {
  ANY,
  allTextsOf,
  arrayOf,
  type Block,
  BOOLEAN,
  concat,
  derive,
  either,
  elementsOf,
  is,
  literalOf,
  NOTHING,
  optionsOf,
  type PsValue,
  sequence,
  some,
  textsOf,
  toText,
  truthOf,
} from './values.ts';

type NodeOf<Type extends Node['type']> = Extract<Node, { type: Type }>;

/** Follows text in a PowerShell of its own. `$0` is its file, if that is a path, and the rest are its arguments. */
export function runPowerShell(text: string, state: State, context: Context): Stream {
  // Starting PowerShell runs its profile, so it is never started ahead of a call.
  Object.assign(context.findings, { guessed: true, reachesOut: true });
  const session = new Session(state, context, follow);
  const [path, ...words] = state.parameters;
  const args = words.map(
    (word): Argument =>
      isLiteral(word) && /^-[a-z]+$/i.test(word) ? { form: 'bare', parameter: word } : { form: 'quoted', value: word },
  );
  runScript(text, isLiteral(path) ? path : undefined, { args, dotted: true }, session);
  session.ended = false;
  context.findings.powerShellFolders = textsOf(session.now.folder).map((end) => (isLiteral(end) ? end : null));
  for (const block of session.unused.values()) {
    session.doubt('it is not known what runs a script block');
    followBlocks([block], undefined, session);
  }
  return unknownStream('PowerShell');
}

/** Follows statements, and returns their output. */
function follow(body: readonly Node[], session: Session): PsValue {
  return session.inOrder(body, (node) => {
    const value = evaluate(node, session);
    return node.type === 'assign' ? NOTHING : value;
  });
}

function evaluate(node: Node, session: Session): PsValue {
  const of = (inner: Node): PsValue => evaluate(inner, session);
  const run = (body: readonly Node[]) => (): PsValue => follow(body, session);
  session.context.budget.spend(1 / 4);
  switch (node.type) {
    case 'literal':
      return node.value;
    case 'text':
      return measured(concat(node.parts.map(of)), session);
    case 'variable':
      return measured(session.get(node.name), session);
    case 'array':
      return arrayOf(node.items.map(of));
    case 'group':
      if (node.opener === '(') return of(node.body[0] as Node);
      return node.opener === '$(' ? run(node.body)() : derive(run(node.body)(), asArray);
    case 'table':
      return tableOf(node, session);
    case 'block':
      session.unused.set(node, blockOf(node, session));
      return session.unused.get(node) as Block;
    case 'type':
      return ANY;
    case 'cast':
      return convert(of(node.operand), node.name, session);
    case 'unary':
      return unary(node.operator, of(node.operand));
    case 'binary':
      return binary(node, session);
    case 'member':
      return member(node, session);
    case 'index':
      return elementOf(of(node.target), of(node.index), session);
    case 'assign':
      return assignment(node, session);
    case 'command':
      return command(node, undefined, session);
    case 'pipeline':
      return pipeline(node, session);
    case 'if': {
      const truth = node.condition && truthOf(of(node.condition));
      return truth === undefined
        ? session.branches([run(node.body), run(node.otherwise)])
        : run(truth ? node.body : node.otherwise)();
    }
    case 'foreach': {
      const list = derive(of(node.list), (value) => value ?? (node.name === '_' ? null : NOTHING));
      return session.landing(['break'], () =>
        session.each(list, node.name, () => session.landing(['continue'], run(node.body))),
      );
    }
    case 'loop': {
      run(node.start)();
      const round = (): PsValue => {
        run(node.condition)();
        session.mayJump('break');
        const output = session.landing(['continue'], run(node.body));
        run(node.step)();
        return output;
      };
      return session.landing(['break'], () => session.repeat(round));
    }
    case 'try':
      return attempt(node, session);
    case 'function':
      if (/^out-default$/i.test(node.name)) session.doubt('PowerShell runs the function Out-Default by itself');
      session.store(`function:${node.name.toLowerCase()}`, blockOf(node.block, session));
      return NOTHING;
    case 'jump': {
      const value = node.value ? of(node.value) : NOTHING;
      // A jump out of a `try` passes through its `finally`.
      for (const jump of new Set([node.jump, 'throw'] as const)) session.mayJump(jump);
      session.ended ||= node.jump !== 'throw' || !session.ignoresErrors;
      return node.jump === 'return' ? value : NOTHING;
    }
  }
}

/** Whatever is done with a value costs about its size. */
function measured(value: PsValue, { context }: Session): PsValue {
  context.budget.spend(
    is(value, 'list') ? value.items.length / 16 : typeof value === 'string' ? value.length / 256 : 0,
  );
  return value;
}

function asArray(value: PsValue): PsValue {
  const { items, exact } = elementsOf(value);
  return arrayOf([...items], exact);
}

function blockOf(node: BlockNode, session: Session): Block {
  return { kind: 'block', node, root: session.get('psscriptroot') };
}

function tableOf(node: NodeOf<'table'>, session: Session): PsValue {
  const pairs = node.entries.map(([key, value]) => ({
    key: literalOf(evaluate(key, session)),
    value: evaluate(value, session),
  }));
  const entries = new Map(
    pairs.flatMap(({ key, value }) => (key === undefined ? [] : [[key.toLowerCase(), { key, value }] as const])),
  );
  return { kind: 'table', entries, open: entries.size < pairs.length };
}

function unary(operator: string, operand: PsValue): PsValue {
  if (operator === '!' || operator === '-not') return negated(operand);
  return operator === '-' || operator === '+' ? operate(operator, 0, operand) : ANY;
}

function binary({ operator, left, right }: NodeOf<'binary'>, session: Session): PsValue {
  const first = evaluate(left, session);
  if (operator === 'as')
    return either([null, convert(first, right.type === 'type' ? right.name : 'a computed type', session)]);
  if (!/^(?:and|or|\?\?)$/.test(operator)) return operate(operator, first, evaluate(right, session));
  if (operator === '??' && first === null) return evaluate(right, session);
  const [truth, decisive] = [truthOf(first), operator === 'or'];
  if (operator !== '??' && truth === decisive) return decisive;
  if (operator !== '??' && truth !== undefined) return truthOf(evaluate(right, session)) ?? BOOLEAN;
  const result = session.branches([() => (operator === '??' ? first : decisive), () => evaluate(right, session)]);
  return operator === '??' ? result : (truthOf(result) ?? BOOLEAN);
}

function member({ target, name, args, isStatic }: NodeOf<'member'>, session: Session): PsValue {
  const owner = evaluate(target, session);
  const spelled = literalOf(evaluate(name, session)) ?? 'that is computed';
  const type = target.type === 'type' ? target.name : 'a computed type';
  if (!args)
    return isStatic
      ? /^io\.path$/.test(type) && /^directoryseparatorchar$/i.test(spelled)
        ? '/'
        : ANY
      : propertyOf(owner, spelled, session);
  const values = args.map((arg) => evaluate(arg, session));
  session.mayJump('throw');
  return isStatic ? callStatic(type, spelled, values, session) : callMethod(owner, spelled, values, session);
}

function assignment({ target, operator, value }: NodeOf<'assign'>, session: Session): PsValue {
  const given = evaluate(value, session);
  const old = (): PsValue => evaluate(target, session);
  const result =
    operator === '='
      ? given
      : operator === '++'
        ? NUMBER
        : operator === '??='
          ? either([old(), given])
          : operate(operator.slice(0, -1), old(), given);
  assign(target, result, session);
  return result;
}

function assign(target: Node, value: PsValue, session: Session): void {
  if (target.type === 'variable') session.set(target.name, value);
  else if (target.type === 'cast') assign(target.operand, convert(value, target.name, session), session);
  else if (target.type === 'array') for (const item of target.items) assign(item, ANY, session);
  else if (target.type !== 'member' && target.type !== 'index') session.doubt('an assignment is not understood');
  else if (target.target.type !== 'type' || !/^(?:console|net\.servicepointmanager)$/.test(target.target.name)) {
    evaluate(target.type === 'index' ? target.index : target.name, session);
    // Setting a property of a file, such as `LastWriteTime`, changes the file.
    const others = optionsOf(evaluate(target.target, session)).filter((owner) => !forget(owner));
    for (const owner of others)
      session.inFolders('an assignment', (files) => {
        files.opaque('the call sets a property of an object that is not known', allTextsOf(owner));
        return ANY;
      });
  }
}

function attempt({ body, handlers, last }: NodeOf<'try'>, session: Session): PsValue {
  const outputs = [session.landing(['throw'], () => follow(body, session))];
  const handle = (handler: readonly Node[]): PsValue => session.each(ANY, '_', () => follow(handler, session));
  outputs.push(session.landing(['throw'], () => sequence(handlers.map(handle))));
  outputs.push(follow(last, session));
  // Whatever left the `try` goes on from here.
  for (const jump of last.length > 0
    ? (['return', 'exit', 'break', 'continue', 'throw'] as const)
    : (['throw'] as const))
    session.mayJump(jump);
  return some(sequence(outputs));
}

function command(node: CommandNode, input: PsValue | undefined, session: Session): PsValue {
  const name = evaluate(node.name, session);
  return invoke(name, { args: node.args.map((arg) => argumentOf(arg, session)), input, dotted: node.dotted }, session);
}

function argumentOf({ value, ...arg }: ArgumentNode, session: Session): Argument {
  const result = value && evaluate(value, session);
  // A program gets `a,b` as one word.
  const joined =
    value?.type === 'array' && is(result, 'list')
      ? concat(result.items.flatMap((item) => [',', toText(item)]).slice(1))
      : undefined;
  return { ...arg, value: result, joined };
}

function pipeline({ stages, background }: NodeOf<'pipeline'>, session: Session): PsValue {
  const [first, ...rest] = stages as [Stage, ...Stage[]];
  const hasBlock = ({ node }: Stage): boolean =>
    node.type === 'command' && node.args.some(({ value }) => value?.type === 'block');
  // Stages take turns, and a later one may stop the rest, so a variable may have any value that a block assigns.
  const interleaves = rest.slice(0, -1).some(hasBlock);
  const run = (): PsValue => {
    const start = stage(first, undefined, session);
    const flow = (): PsValue =>
      rest.reduce((input, each) => stage(each, interleaves ? some(input) : input, session), start);
    return interleaves ? session.repeat(flow, false) : flow();
  };
  if (!background) return run();
  session.context.findings.leavesJobs = true;
  return either([session.perhaps(run), ANY]);
}

function stage({ node, redirects }: Stage, input: PsValue | undefined, session: Session): PsValue {
  const targets = redirects.flatMap(({ target }) => (target ? allTextsOf(evaluate(target, session)) : []));
  const write = (): PsValue =>
    session.inFolders('the redirection >', (files) => {
      for (const text of targets)
        for (const path of placeOf(text, files, session))
          for (const each of writtenPaths(path, files)) files.write(each);
      return NOTHING;
    });
  const { folder } = session.now;
  write();
  const output = node.type === 'command' ? command(node, input, session) : evaluate(node, session);
  // The file may be opened only once there is output.
  if (session.now.folder !== folder) write();
  if (redirects.some(({ stream, target }) => target && /[1*]/.test(stream))) return NOTHING;
  return redirects.some(({ target }) => !target) ? either([output, ANY]) : output;
}
