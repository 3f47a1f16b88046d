import type { Variables } from '../template/types.js';
import type { Call, Executor } from './executor.js';
import { plainCopy } from './outputs.js';

export type CustomCall = Pick<
  Call,
  'prompt' | 'config' | 'context' | 'attempt' | 'signal' | 'runId' | 'step' | 'key' | 'purpose' | 'resumed'
>;

/**
 * Returns the step's output, or a string for its `summary`. What it throws may carry `isRetryable: false`,
 * `retryAfterMs`, and in a side effect `notSent: true`.
 */
export type CustomExecutor = (call: CustomCall) => unknown;

export function customExecutor(execute: CustomExecutor): Executor {
  return {
    isAgent: false,
    async call(call) {
      const { prompt, config, attempt, runId, step, key, purpose, resumed } = call;
      let context: Variables | undefined;
      const answer: unknown = await execute({
        prompt,
        config,
        get context() {
          return (context ??= plainContext(call.context));
        },
        attempt,
        get signal() {
          return call.signal;
        },
        runId,
        step,
        key,
        purpose,
        resumed,
      });
      return { answer };
    },
  };
}

/** The two variables that grow with the run are copied only for an executor that reads them. */
function plainContext(variables: Variables): Variables {
  let steps: unknown;
  let statuses: unknown;
  return {
    ...variables,
    get steps() {
      return (steps ??= plainCopy(variables.steps));
    },
    get step_statuses() {
      return (statuses ??= plainCopy(variables.step_statuses));
    },
  };
}
