import { Loop, setField } from '../runtime/loop.js';
import { lookUp } from '../runtime/lookup.js';
import { toText } from '../runtime/print.js';
import { type Marks, startCapture, write } from '../runtime/run.js';
import { unpack } from '../runtime/values.js';
import { ExpressionRewriter, type Need } from './expression-rewriter.js';
import { isFilter, isMarkup } from './pitfalls.js';
import { constant, invoke, step, steps, store, type Code } from './program.js';
import { refuse } from './refuse.js';
import type { Capture, Expression, For, Statement } from './syntax.js';

const startLoop = (over: unknown, isWanted: ((item: unknown) => boolean) | null): Loop => new Loop(over, isWanted);
const advance = (loop: Loop): boolean => loop.advance();
const itemOf = (loop: Loop): unknown => loop.item;
const wasEmpty = (loop: Loop): boolean => loop.wasEmpty;
const callNow = (body: () => unknown): unknown => body();

function marksOf(printed: Expression): Marks | null {
  if (isFilter(printed, ['urlencode'])) return { isUrlEncoded: true };
  return isFilter(printed, ['tojson']) ? { isJson: true } : null;
}

/** Rewrites tags, with Jinja2's rules for which names each can see and set. */
export class Rewriter extends ExpressionRewriter {
  /** Rewrites in a scope of its own. */
  scoped(rewrite: () => Code[]): Code {
    const outer = this.scope;
    this.scope = outer.inner();
    const inside = rewrite();
    const { setUp } = this.scope;
    this.scope = outer;
    return steps([...setUp, ...inside]);
  }

  /** The block's filters see what its body set. */
  protected capture({ body, result }: Capture, need: Need): Code {
    const slot = this.newSlot();
    const inside = this.scoped(() => [
      step(invoke(startCapture)),
      this.statement(body),
      step(store(slot, this.placed(result, this.value(result, need)))),
    ]);
    return invoke(callNow, { typename: 'Function', parameter: null, steps: inside, result: slot });
  }

  statement(node: Statement): Code {
    switch (node.typename) {
      case 'NodeList':
        return steps(node.children.map((child) => this.statement(child)));
      case 'Output': {
        const [child] = node.children;
        if (child.typename === 'TemplateData')
          return step(invoke(write, constant(child.value), constant(false), constant(null)));
        const text = invoke(toText, this.placed(child, this.value(child, 'present')));
        return step(
          invoke(write, text, constant(true), constant(marksOf(child.typename === 'Capture' ? child.result : child))),
        );
      }
      case 'If': {
        const cond = this.placed(node.cond, this.truth(node.cond));
        this.scope.openIfs++;
        const [body, otherwise] = [this.statement(node.body), node.else_ && this.statement(node.else_)];
        this.scope.openIfs--;
        return { typename: 'If', cond, body, else_: otherwise };
      }
      case 'For':
        return this.loop(node);
      case 'Set':
        return this.set(node.target, node.value);
      case 'With': {
        const values = node.bindings.map(([target, value]) => this.prepare(target, value));
        return this.scoped(() => [...values.map((assign) => assign()), this.statement(node.body)]);
      }
    }
  }

  private set(target: Expression, value: Expression): Code {
    if (target.typename !== 'Lookup') return this.prepare(target, value)();
    const { target: holder, key } = target;
    if (holder.typename !== 'Symbol' || key.typename !== 'Literal' || !/^[^[]+\.\D/.test(target.text ?? '')) {
      return refuse('only a name, or a field of a namespace(), can be set', target);
    }
    const code = invoke(setField, this.value(holder), constant(key.value), this.value(value, 'nothing'));
    const binding = this.scope.find(holder.value);
    if (binding) binding.isMarkup ||= isMarkup(value, this.scope);
    return step(this.placed(value, code));
  }

  /** Reads the value in this scope. The function that it gives binds the target, in whatever scope is then open. */
  private prepare(target: Expression, value: Expression): () => Code {
    // Naming a missing value is no use of it: `default` may still follow.
    const code = this.placed(value, this.value(value, target.typename === 'Symbol' ? 'nothing' : 'defined'));
    const holdsMarkup = isMarkup(value, this.scope);
    return () => {
      const assignment = this.assign(target, code);
      const binding = target.typename === 'Symbol' && this.scope.bind(target);
      if (binding) {
        binding.value = this.scope.openIfs === 0 ? value : undefined;
        binding.isMarkup ||= holdsMarkup;
      }
      return assignment;
    };
  }

  private assign(target: Expression, value: Code): Code {
    if (target.typename === 'Symbol') {
      if (target.value === 'loop') refuse('"loop" is the name of the loop variable; choose another', target);
      return step(store(this.scope.bind(target).slot, value));
    }
    if (target.typename !== 'Tuple') return refuse('expected a name to set', target);
    const items = this.newSlot();
    return steps([
      step(store(items, invoke(unpack, value, constant(target.items.length)))),
      ...target.items.map((item, index) => this.assign(item, invoke(lookUp, items, constant(index)))),
    ]);
  }

  private loop(node: For): Code {
    const loop = this.newSlot();
    const start = invoke(
      startLoop,
      this.value(node.over),
      node.cond ? this.loopTest(node.target, node.cond) : constant(null),
    );
    const body = this.scoped(() => {
      const binding = this.scope.bind({ typename: 'Symbol', colno: node.colno, value: 'loop' });
      binding.isLoop = true;
      return [
        step(store(binding.slot, loop)),
        this.assign(node.target, invoke(itemOf, loop)),
        this.statement(node.body),
      ];
    });
    return steps([
      step(store(loop, this.placed(node.over, start))),
      { typename: 'While', cond: this.placed(node.over, invoke(advance, loop)), body },
      {
        typename: 'If',
        cond: invoke(wasEmpty, loop),
        body: this.scoped(() => (node.else_ ? [this.statement(node.else_)] : [])),
        else_: null,
      },
    ]);
  }

  /** The `if` of a `for`. It has its own copy of the loop's names, since `loop.last` runs it on a later item. */
  private loopTest(target: Expression, cond: Expression): Code {
    const [item, isWanted] = [this.newSlot(), this.newSlot()];
    const test = this.scoped(() => [
      this.assign(target, item),
      step(store(isWanted, this.placed(cond, this.truth(cond)))),
    ]);
    return { typename: 'Function', parameter: item, steps: test, result: isWanted };
  }
}
