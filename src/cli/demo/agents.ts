// No model is asked in the demo. These answers are written out, and each says so.
import { type Clock, sleep } from '../../base/clock.js';
import { type Call, CallError, type Executor, type ToolCall } from '../../engine/executor.js';
import { HISTORY, HISTORY_STEP } from './history.js';

interface Scripted {
  answer: { confidence: number; summary: string; [field: string]: unknown };
  tool?: [name: string, input: object, result: string];
  /** How long it pretends to think. */
  ms: number;
  /** Its first attempt fails with this. */
  stumble?: string;
}

/** Made up too, so that there is a cost to show. */
const USAGE = { input_tokens: 4000, output_tokens: 300 };

/** By step. */
const SCRIPT: Record<string, Scripted> = {
  'find-services': {
    answer: {
      confidence: 0.95,
      summary: 'Three services use orders-db: orders, search and reports.',
      services: ['orders', 'search', 'reports'],
    },
    tool: ['list_clients', { database: 'orders-db' }, 'orders, search, reports'],
    ms: 300,
  },
  'per-service/0': {
    answer: { confidence: 0.88, summary: 'orders is a casualty: 80 ms slower, and well within its objective.' },
    tool: ['query_metrics', { query: 'latency_p99{service="orders"}' }, '0.21 s, up from 0.13 s'],
    ms: 500,
  },
  'per-service/1': {
    answer: { confidence: 0.82, summary: 'search is not affected: it answers from its cache.' },
    stumble: 'the model is overloaded',
    ms: 100,
  },
  'per-service/2': {
    answer: { confidence: 0.93, summary: 'reports is the cause: its monthly export scans the orders table.' },
    tool: ['list_queries', { database: 'orders-db' }, 'monthly_export, running for 11 min, 92% done'],
    ms: 800,
  },
  conclude: {
    answer: { confidence: 0.9, summary: 'The monthly export is nearly done and no user is hurt. Nobody need wake.' },
    ms: 300,
  },
  diagnose: {
    answer: { confidence: 0.81, summary: 'The mail workers are probably short of memory.' },
    tool: ['get_pods', { app: 'mail-worker' }, '4 of 4 running, 0 restarts, memory at 35%'],
    ms: 600,
  },
  'diagnose:verify': {
    answer: {
      confidence: 0.35,
      summary: 'Its own evidence shows memory at 35% and no restarts. The cause is unknown.',
    },
    ms: 500,
  },
  'find-cause': {
    answer: { confidence: 0.9, summary: 'storefront is healthy. It calls checkout, whose errors began first.' },
    ms: 300,
  },
  judge: {
    answer: {
      confidence: 0.93,
      summary: 'v2.14.0 cannot reach its database, and the errors began with it. The runbook says to roll back.',
      quotes: [
        'payments-db:5433/payments: connection refused',
        'If the errors began with a release, roll it back first',
      ],
    },
    ms: 2500,
  },
};

function toolCallsOf({ tool }: Scripted): ToolCall[] {
  return tool ? [{ name: `scripted/${tool[0]}`, input: tool[1], result: tool[2], is_error: false }] : [];
}

function failure(message: string, isRetryable: boolean): CallError {
  return new CallError(`[scripted] ${message}`, { isRetryable, notSent: true });
}

export function scriptedAgents(clock: Clock): Executor {
  return {
    isAgent: true,
    async call({ step, purpose, attempt, signal, alerts }: Call) {
      const past = step === HISTORY_STEP && HISTORY.find(({ host }) => host === alerts?.()[0]?.host);
      const scripted: Scripted | undefined = past
        ? { answer: past.answer, ms: 0 }
        : SCRIPT[purpose === 'task' ? step : `${step}:${purpose}`];
      if (!scripted) throw failure(`the demo has no answer for the step ${step}`, false);
      await sleep(clock, scripted.ms, signal);
      if (scripted.stumble && attempt === 1) throw failure(scripted.stumble, true);
      const answer = { ...scripted.answer, summary: `[scripted] ${scripted.answer.summary}` };
      return { answer: JSON.stringify(answer), model: 'scripted', usage: USAGE, toolCalls: toolCallsOf(scripted) };
    },
  };
}
