import { apply } from '../builtins/builtin.js';
import { COMPARISONS } from '../runtime/compare.js';
import { lookUp, slice } from '../runtime/lookup.js';
import { OPERATORS, SIGNS } from '../runtime/operators.js';
import { defined, endCapture, enter, inCondition, omitted, present, tested } from '../runtime/run.js';
import { Dict, isTrue, tupleOf, type Entry } from '../runtime/values.js';
import type { Reference } from '../types.js';
import { resolveCall } from './calls.js';
import { checkBinary, checkCall, checkCondition, checkLookup, checkNotGenerator } from './pitfalls.js';
import { choose, constant, invoke, list, sequence, steps, store, type Code, type Slot } from './program.js';
import { Depth, refuse } from './refuse.js';
import { NameTable, withoutFree } from './scope.js';
import type { Call, Capture, Comparison, Expression, Lookup, Name } from './syntax.js';

/** What `strict` asks of a value where it stands: nothing, or what the function of that name checks. */
export type Need = 'nothing' | keyof typeof CHECKS;

const CHECKS = { tested, defined, present };
const toDict = (entries: Entry[]): Dict => new Dict(entries);
const not = (value: boolean): boolean => !value;

/** Turns each operator, lookup and call into a call to the function that has Jinja2's meaning for it. */
export abstract class ExpressionRewriter {
  readonly references: Reference[] = [];
  slotCount = 0;
  protected scope = new NameTable(() => this.newSlot());
  protected readonly depth = new Depth();
  /** The reference that each variable, or constant lookup on one, belongs to. */
  private readonly paths = new Map<Expression, Reference>();

  protected abstract capture(node: Capture, need: Need): Code;

  protected newSlot(): Slot {
    return { typename: 'Slot', index: this.slotCount++ };
  }

  /** Notes the expression for any error that `code` may raise. */
  placed(node: Expression, code: Code): Code {
    return sequence(invoke(enter, constant(node.text ?? '')), code);
  }

  value(node: Expression, need: Need = 'defined'): Code {
    const code = this.depth.within(node, () => this.rewrite(node, need));
    const mayBeMissing = node.typename === 'Symbol' || node.typename === 'Lookup' || node.typename === 'Call';
    if (need === 'nothing' || !mayBeMissing) return code;
    return invoke(CHECKS[need], code, constant(this.nameOf(node)));
  }

  protected truth(node: Expression): Code {
    checkCondition(node);
    const result = invoke(isTrue, this.value(node));
    return invoke(inCondition, { typename: 'Function', parameter: null, steps: steps([]), result });
  }

  private nameOf(node: Expression): string {
    const origin = node.typename === 'Symbol' ? this.scope.find(node.value)?.value?.text : undefined;
    return origin ? `${node.text ?? ''} (${origin})` : (node.text ?? 'a value');
  }

  private rewrite(node: Expression, need: Need): Code {
    // A guard covers the value as a whole, and not the parts that it is made from.
    const partNeed = need === 'nothing' ? 'defined' : need;
    switch (node.typename) {
      case 'Literal':
        return constant(node.value);
      case 'Symbol':
        return this.variable(node);
      case 'Lookup':
        return this.lookup(node);
      case 'Slice': {
        const target = this.value(node.target, need === 'nothing' ? need : 'defined');
        checkNotGenerator(node.target);
        return invoke(slice, target, ...this.values(node.bounds));
      }
      case 'Call':
        return this.call(node);
      case 'List':
        return list(this.values(node.items, partNeed));
      case 'Tuple':
        return invoke(tupleOf, list(this.values(node.items, partNeed)));
      case 'Dict':
        return invoke(toDict, list(node.entries.map((entry) => list(this.values(entry, partNeed)))));
      case 'Sign':
        return invoke(SIGNS[node.operator], this.value(node.target));
      case 'Binary': {
        const operands = this.values([node.left, node.right], 'present');
        checkBinary(node, this.scope);
        return invoke(OPERATORS[node.operator], ...operands);
      }
      case 'Compare':
        return this.chain(this.value(node.left), node.comparisons, 0);
      case 'Not':
        return invoke(not, this.truth(node.target));
      case 'And':
      case 'Or': {
        const left = this.newSlot();
        const isLeftTrue = invoke(
          isTrue,
          store(left, this.value(node.left, node.typename === 'And' ? partNeed : 'tested')),
        );
        const right = this.value(node.right, need);
        return node.typename === 'And' ? choose(isLeftTrue, right, left) : choose(isLeftTrue, left, right);
      }
      case 'InlineIf': {
        const body = this.value(node.body, need);
        const leftOut = need === 'nothing' ? constant(undefined) : invoke(omitted);
        return choose(this.truth(node.cond), body, node.else_ ? this.value(node.else_, need) : leftOut);
      }
      case 'Capture':
        return this.capture(node, need);
      case 'Captured':
        return invoke(endCapture);
    }
  }

  private values(nodes: Expression[], need?: Need): Code[] {
    return nodes.map((node) => this.value(node, need));
  }

  private variable(node: Name): Code {
    if (!this.scope.find(node.value)) {
      const reference = { path: [withoutFree(node.value)], offset: node.colno };
      this.references.push(reference);
      this.paths.set(node, reference);
    }
    return this.scope.read(node.value);
  }

  private lookup(node: Lookup): Code {
    const { target, key } = node;
    // A field of a missing value is missing too, and is reported by its whole name.
    const code = invoke(lookUp, this.value(target, 'nothing'), this.value(key));
    checkLookup(node, this.scope);
    const reference = this.paths.get(target);
    if (reference && key.typename === 'Literal' && (typeof key.value === 'string' || typeof key.value === 'number')) {
      reference.path.push(String(key.value));
      this.paths.set(node, reference);
    }
    return code;
  }

  private call(node: Call): Code {
    if (node.kind === 'function' && this.scope.find(node.name))
      refuse(`"${node.name}" is a variable here, and cannot be called`, node);
    const { callee, values } = resolveCall(node, this.depth);
    const need = node.kind === 'test' ? 'defined' : 'present';
    const subject = this.value(node.subject, callee.isGuard ? 'nothing' : need);
    const code = invoke(
      apply,
      constant(callee),
      subject,
      ...this.values(values, callee.isGuard ? 'nothing' : 'defined'),
    );
    checkCall(node, this.scope);
    return code;
  }

  /** `a < b < c` works out b once, and c only if it must. */
  private chain(left: Code, comparisons: Comparison[], index: number): Code {
    const { operator, right } = comparisons[index] as Comparison;
    if (index === comparisons.length - 1) return invoke(COMPARISONS[operator], left, this.value(right));
    const middle = this.newSlot();
    const holds = invoke(COMPARISONS[operator], left, store(middle, this.value(right)));
    return choose(
      holds,
      this.depth.within(right, () => this.chain(middle, comparisons, index + 1)),
      constant(false),
    );
  }
}
