import { compileFunction } from 'node:vm';
import nunjucks from 'nunjucks/src/compiler.js';
import type { Variables } from '../types.js';

/**
 * What a template is rewritten to: calls into the runtime, and the few nodes (Literal, Array, Group, InlineIf, If,
 * NodeList) for which the JavaScript that nunjucks writes means what Jinja2 means.
 */
export type Code =
  | { typename: 'Literal'; value: unknown }
  | { typename: 'Array' | 'Group' | 'NodeList'; children: Code[] }
  | { typename: 'InlineIf' | 'If'; cond: Code; body: Code; else_: Code | null }
  | { typename: 'Invoke'; run: Runtime; children: Code[] }
  | { typename: 'Variables' }
  | Slot
  | { typename: 'Store'; slot: Slot; value: Code }
  | { typename: 'Function'; parameter: Slot | null; steps: Code; result: Code }
  | { typename: 'While'; cond: Code; body: Code }
  | { typename: 'Step'; value: Code };

/** A local variable. */
export interface Slot {
  typename: 'Slot';
  index: number;
}

type Runtime = (...values: never[]) => unknown;
type Of<Name> = Extract<Code, { typename: Name }>;

export function constant(value: unknown): Code {
  return { typename: 'Literal', value };
}

export function invoke(run: Runtime, ...children: Code[]): Code {
  return { typename: 'Invoke', run, children };
}

export function list(children: Code[]): Code {
  return { typename: 'Array', children };
}

/** Works out each in turn, and gives the last. */
export function sequence(...children: Code[]): Code {
  return { typename: 'Group', children };
}

export function choose(cond: Code, body: Code, otherwise: Code): Code {
  return { typename: 'InlineIf', cond, body, else_: otherwise };
}

export function store(slot: Slot, value: Code): Code {
  return { typename: 'Store', slot, value };
}

export function step(value: Code): Code {
  return { typename: 'Step', value };
}

export function steps(children: Code[]): Code {
  return { typename: 'NodeList', children };
}

export type Program = (variables: Variables) => unknown;

export function generate(body: Code, result: Code, slotCount: number): Program {
  const generator = new Generator();
  generator.compile({ typename: 'Function', parameter: null, steps: body, result });
  const constants = [...generator.constants.keys()];
  const names = constants.map((_, index) => `c${index} = constants[${index}]`);
  const slots = Array.from({ length: slotCount }, (_, index) => `s${index}`);
  const code = `'use strict'; ${declare('const', names)}
    return (variables) => { ${declare('let', slots)} return ${generator.getCode()}(); };`;
  return (compileFunction(code, ['constants']) as (constants: unknown[]) => Program)(constants);
}

function declare(keyword: string, names: string[]): string {
  return names.length > 0 ? `${keyword} ${names.join()};` : '';
}

class Generator extends nunjucks.Compiler<Code> {
  readonly constants = new Map<unknown, number>();

  /** Nunjucks's own accepts only its own classes of node. */
  protected override _compileExpression(node: Code): void {
    this.compile(node);
  }

  /** Text is handed in as a constant, so nothing that an author wrote is ever part of the JavaScript. */
  protected override compileLiteral({ value }: { value: unknown }): void {
    if (value === null || typeof value === 'boolean' || typeof value === 'number') {
      super.compileLiteral({ value });
      return;
    }
    const index = this.constants.get(value) ?? this.constants.size;
    this.constants.set(value, index);
    this._emit(`c${index}`);
  }

  protected compileInvoke(node: Of<'Invoke'>): void {
    this.compileLiteral({ value: node.run });
    this.compileGroup(node);
  }

  protected compileVariables(): void {
    this._emit('variables');
  }

  protected compileSlot({ index }: Slot): void {
    this._emit(`s${index}`);
  }

  protected compileStore({ slot, value }: Of<'Store'>): void {
    this.emit('(', slot, '=', value, ')');
  }

  protected compileFunction(node: Of<'Function'>): void {
    this.emit('((', node.parameter ?? '', ') => {', node.steps, 'return ', node.result, ';})');
  }

  protected compileWhile({ cond, body }: Of<'While'>): void {
    this.emit('while (', cond, ') {', body, '}');
  }

  protected compileStep({ value }: Of<'Step'>): void {
    this.emit(value, ';');
  }

  private emit(...pieces: (string | Code)[]): void {
    for (const piece of pieces) {
      if (typeof piece === 'string') this._emit(piece);
      else this.compile(piece);
    }
  }
}
