import { LIMITS } from '../../../base/limits.js';
import { suggest } from '../../../base/nearest.js';
import { TemplateSyntaxError } from '../errors.js';

export function refuse(problem: string, at: { colno: number }): never {
  throw new TemplateSyntaxError(problem, at.colno);
}

export function refuseUnknown(what: string, name: string, known: string[], at: { colno: number }): never {
  return refuse(`unknown ${what} "${name}"${suggest(name, known)}`, at);
}

/** Counts how far a walk has gone in, to stop it before it overflows the stack. */
export class Depth {
  private depth = 0;

  within<T>(at: { colno: number }, walk: () => T): T {
    if (++this.depth > LIMITS.templateDepth) refuse(`it is nested more than ${LIMITS.templateDepth} levels deep`, at);
    const result = walk();
    this.depth--;
    return result;
  }
}
