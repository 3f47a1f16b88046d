/** A request that changed nothing, with a message for the person who made it. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly kind: 'invalid' | 'forbidden' | 'not_found' | 'conflict' | 'upstream',
    message: string,
  ) {
    super(message);
  }
}

export function found<T>(value: T | null | undefined, what: string): T {
  if (value === undefined || value === null) throw new Refusal('not_found', `there is no ${what}`);
  return value;
}
