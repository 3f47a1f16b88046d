// What a pipeline's latest runs add up to.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { addUsage } from '../../../engine/budget.js';
import { addCost, type Cost } from '../../../engine/cost/cost.js';
import type { Usage } from '../../../engine/executor.js';
import type { Progress, RunStatus } from '../../../engine/result.js';
import { NO_PROGRESS, wholeRun } from '../../../incidents/runs/run-view.js';
import type { Service } from '../../../incidents/service.js';
import { latestRuns } from '../../../store/queries/console.js';
import { StoreUnavailable } from '../../../store/store.js';
import { entryName } from '../run/tree.js';

export interface Figures {
  runs: number;
  /** When the oldest of them was queued. */
  since: number | null;
  statuses: Map<RunStatus, number>;
  /** How many of them have ended or wait, as for an approval; the rest is of those alone. */
  counted: number;
  usage: Usage;
  cost?: Cost;
  /** By the entry's name. */
  scores: Map<string, number[]>;
  /** By the step's name: how its agent was set up when it last answered. */
  setups: Map<string, string>;
}

/** The parts of a run's result that the figures use. */
interface RunFigures {
  usage: Usage;
  cost?: Cost | undefined;
  scores: { name: string; score: number; setup: string | undefined }[];
}

const MOST_KEPT_SCORES = 100_000;

/** By run and epoch. A result may be megabytes long, so each is parsed once; a run that goes on gets a new epoch. */
const digests = new Map<string, RunFigures>();
let keptScores = 0;

function runFiguresOf({ steps, cost, usage: { by_model, ...usage } }: Progress): RunFigures {
  const scores = steps.flatMap((step) => {
    const name = entryName(step);
    return name !== null && step.confidence !== null ? [{ name, score: step.confidence, setup: step.setup }] : [];
  });
  return { usage, cost, scores };
}

async function readRunFigures(service: Service, run: string, key: string): Promise<RunFigures> {
  // SQLite answers at once, so without this alerts would wait for the whole page.
  await nextTurn();
  // It may have been removed since, or its version of the pipeline may no longer load.
  const digest = runFiguresOf(await wholeRun(service, run).catch(orNoProgress));
  if (keptScores > MOST_KEPT_SCORES) {
    digests.clear();
    keptScores = 0;
  }
  keptScores += digest.scores.length + 5;
  digests.set(key, digest);
  return digest;
}

function orNoProgress(error: unknown): Progress {
  if (error instanceof StoreUnavailable) throw error;
  return NO_PROGRESS;
}

export async function figuresOf(service: Service, pipeline: string, limit: number): Promise<Figures> {
  const runs = await latestRuns(service.store, { pipeline, limit });
  const figures: Figures = {
    runs: runs.length,
    since: runs.at(-1)?.created_at ?? null,
    statuses: new Map(),
    counted: 0,
    usage: { input_tokens: 0, output_tokens: 0 },
    scores: new Map(),
    setups: new Map(),
  };
  for (const { id, status, epoch, finished_at } of runs) {
    figures.statuses.set(status, (figures.statuses.get(status) ?? 0) + 1);
    // Those that passed a gate are the ones that wait for approval, so without them the gate would seem to catch more.
    if (finished_at === null && status !== 'waiting') continue;
    const key = `${id}/${epoch}`;
    const { usage, cost, scores } = digests.get(key) ?? (await readRunFigures(service, id, key));
    figures.counted++;
    figures.usage = addUsage(figures.usage, usage);
    if (cost) figures.cost = addCost(figures.cost, cost);
    for (const { name, score, setup } of scores) {
      if (setup && !figures.setups.has(name)) figures.setups.set(name, setup);
      const known = figures.scores.get(name);
      if (known) known.push(score);
      else figures.scores.set(name, [score]);
    }
  }
  return figures;
}
