// Budgets in money that a missing price would defeat.
import { own } from '../../base/values.js';
import type { Config } from '../../config/types.js';
import { priceFor } from '../../engine/cost/prices.js';
import { qualifiedModel } from '../../executors/agent/directory.js';
import type { Pipeline, Target } from '../../pipeline/types.js';
import { targetsOf } from '../../pipeline/walk.js';
import type { Gap } from './gaps.js';

const CURE = 'add to `prices` in the config';

export function priceGaps(config: Config, pipelines: Pipeline[]): Gap[] {
  const gapOf = (budget: string, bound: Pipeline[], effect: string): Gap[] => {
    const unpriced = new Set(bound.flatMap((pipeline) => unpricedIn(config, pipeline)));
    if (unpriced.size === 0) return [];
    return [{ detail: `${budget} needs a price for ${[...unpriced].join(', ')}, or ${effect}`, cure: CURE }];
  };
  const bounded = pipelines.filter(({ max_cost }) => max_cost !== null);
  return [
    ...bounded.flatMap((each) => gapOf(`budget.max_cost of ${each.name}`, [each], 'its runs escalate after one call')),
    ...gapOf('budget.daily_cost', config.budget.daily_cost ? pipelines : [], 'those calls are not counted'),
  ];
}

/** A gateway names its model only when it answers, so all that can be told is that nothing has a price. */
function unpricedIn({ agents, prices }: Config, pipeline: Pipeline): string[] {
  const models = targetsOf(pipeline, 'agent').flatMap((target) => {
    const { agent, model } = writtenConfig(target);
    const usual = agent === undefined ? Object.values(agents) : [own(agents, agent) ?? []].flat();
    return usual.map((each) => qualifiedModel(each.model, model));
  });
  const gateways = Object.keys(prices).length > 0 ? [] : ['gateway', 'openclaw'];
  return [
    ...models.filter((model) => !model.includes('${') && !priceFor(prices, model)),
    ...gateways.filter((name) => targetsOf(pipeline, name).length > 0).map((name) => `the models of ${name}`),
  ];
}

/** Leaves out what is known only with an alert. */
function writtenConfig({ config }: Target): { agent?: string; model?: string } {
  try {
    const fields = Object.entries(config.render({}).value as object);
    return Object.fromEntries(fields.filter(([, value]) => typeof value === 'string' && /^[\w./:@-]+$/.test(value)));
  } catch {
    return {};
  }
}
