import type { Problem, Value } from '../../base/yaml/index.js';

/** An expectation that was not met; or, with nothing expected, a mistake in the test itself. */
export interface Fault extends Problem {
  expected?: string;
  actual?: string;
}

export function faultAt(place: Value, message: string, sides?: { expected: string; actual: string }): Fault {
  const { file, text } = place.source;
  const before = text.slice(0, place.keyStart ?? place.start ?? 0);
  const what = place.path.replace(/^tests\[\d+\]\.?/, '');
  return {
    file,
    line: before.split('\n').length,
    column: before.length - before.lastIndexOf('\n'),
    message: [what, message].filter(Boolean).join(': '),
    ...sides,
  };
}

/** The test cannot be run as it is written. */
export class TestMistake extends Error {
  override readonly name = 'TestMistake';

  constructor(
    readonly place: Value,
    message: string,
  ) {
    super(message);
  }
}
