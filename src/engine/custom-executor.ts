import type { Variables } from '../pipeline/template/types.js';
import { addUsage } from './budget.js';
import type { Call, Executor, Usage, Work } from './executor.js';
import { plainCopy } from './outputs.js';

export type CustomCall = Pick<
  Call,
  'prompt' | 'config' | 'context' | 'attempt' | 'signal' | 'runId' | 'step' | 'key' | 'purpose' | 'resumed'
> & {
  /** Counts the tokens of a model that it has asked, for the run's cost and budget. It may be called again. */
  reportUsage(model: string, usage: Usage): void;
};

/**
 * Returns the step's output, or a string for its `summary`. What it throws may carry `isRetryable: false`,
 * `retryAfterMs`, and in a side effect `notSent: true`.
 */
export type CustomExecutor = (call: CustomCall) => unknown;

export function customExecutor(execute: CustomExecutor): Executor {
  return {
    isAgent: false,
    async call(call) {
      const { prompt, config, attempt, signal, runId, step, key, purpose, resumed } = call;
      const context = plainContext(call.context);
      const work: Work = {};
      const models = new Set<string>();
      call.trackWork?.(() => work);
      const reportUsage: CustomCall['reportUsage'] = (model, usage) => {
        if (typeof model !== 'string') throw new TypeError("reportUsage takes a model's name, and then its usage");
        work.model = [...models.add(model)].join(' + ');
        // One model's price would be wrong for the other's tokens.
        if (models.size > 1) work.cost = null;
        work.usage = addUsage(work.usage, usage);
      };
      const given = { prompt, config, context, attempt, signal, runId, step, key, purpose, resumed, reportUsage };
      return { answer: await execute(given), ...work };
    },
  };
}

const SOURCE = Symbol('source');

type Context = Record<string, unknown> & { [SOURCE]: Record<string, unknown> };

function copiedOnUse(name: string): PropertyDescriptor {
  return {
    enumerable: true,
    get(this: Context) {
      return (this[SOURCE][name] = plainCopy(this[SOURCE][name]));
    },
  };
}

// Shared by all calls: a getter made anew for each keeps its whole call from being collected young.
const STEPS = copiedOnUse('steps');
const STEP_STATUSES = copiedOnUse('step_statuses');

/** The two variables that grow with the run are copied only for an executor that reads them. */
function plainContext({ steps, step_statuses, ...context }: Variables): Variables {
  Object.defineProperty(context, SOURCE, { value: { steps, step_statuses } });
  Object.defineProperty(context, 'steps', STEPS);
  return Object.defineProperty(context, 'step_statuses', STEP_STATUSES);
}
