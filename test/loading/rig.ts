import { LoadError } from '../../src/base/yaml/index.js';
import { compilePipeline, parsePipeline } from '../../src/pipeline/compile/index.js';
import { allEntries } from '../../src/pipeline/walk.js';
import { formatProblem } from '../../src/base/yaml/index.js';

const options = { executors: ['run'], agents: ['triage'], notifications: ['page'] };

export const step = (name, keys = {}) => ({ name, executor: 'run', ...keys });
export const human = (name, keys = {}) => ({ name, executor: 'human', ...keys });
export const http = (name, executor_config, keys = {}) => ({ name, executor: 'http', executor_config, ...keys });
export const post = (name, keys = {}) => http(name, { method: 'POST', url: 'http://ops/restart' }, keys);
export const reads = (name, expression) => step(name, { prompt_template: `{{ ${expression} }}` });

export const compile = (steps, top = {}) => compilePipeline({ steps, ...top }, options);
export const parse = (text) => parsePipeline({ path: 'p.yaml', text }, options);

/** A pipeline's entries at any depth, by name. */
export const byName = (pipeline) =>
  Object.fromEntries([...allEntries(pipeline.steps)].map((each) => [each.name, each]));

/** One line for each problem; none if it loads. */
export function problemsOf(load) {
  try {
    load();
    return [];
  } catch (error) {
    if (!(error instanceof LoadError)) throw error;
    return error.problems.map(formatProblem);
  }
}
