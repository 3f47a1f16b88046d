// Who may be asked a changed call: the built-in agent, and Prometheus as of the run's time.
import { systemClock, withDeadline } from '../../base/clock.js';
import { messageOf } from '../../base/text.js';
import type { Log } from '../../base/log.js';
import type { Masker } from '../../base/masker.js';
import { findVariables } from '../../base/variables.js';
import type { Config } from '../../config/types.js';
import type { AttemptRequest } from '../../engine/calls/call.js';
import { type Call, CallError, type Executor, type Reply, TimedOut } from '../../engine/executor.js';
import { AgentDirectory, qualifiedModel } from '../../executors/agent/directory.js';
import { createAgentExecutor } from '../../executors/agent/index.js';
import { Servers } from '../../executors/tools/servers.js';
import { notSentError } from '../../executors/errors.js';
import type { RemoteDeps } from '../../executors/remote/health.js';
import { createToolExecutor } from '../../executors/tools/executor.js';
import { splitToolName } from '../../pipeline/tools/index.js';
import type { PastCall } from './past-run.js';
import { AS_OF_THEN, PastTools } from './past-tools.js';
import type { ProvenRun } from './replay-run.js';
import { Spending } from './spending.js';

/** What came of asking for one run. */
export interface Asked {
  /** The steps that a model answered anew. */
  steps: Set<string>;
  /** Each call that failed, or that a tool had no answer to, in words. */
  problems: Set<string>;
}

export class Models {
  readonly spent: Spending;
  private readonly deps: RemoteDeps;
  private readonly today: Servers;
  private readonly directory: AgentDirectory;
  private readonly agent: Executor;

  constructor(
    private readonly config: Config,
    private readonly plugins: ReadonlySet<string>,
    masker: Masker,
    log: Log,
  ) {
    this.deps = { clock: systemClock, log, masker, network: config.network };
    this.spent = new Spending(config.prices);
    this.today = new Servers(config, this.deps);
    this.directory = new AgentDirectory(config, this.deps);
    this.agent = createAgentExecutor(config, this.deps, this.today, this.directory);
  }

  /** False if the config has since given the call's agent another model, other instructions or other tools. */
  readonly isSetUpAsThen = ({ request, value }: PastCall, config: Call['config']): boolean =>
    !this.isModel(request) || this.agent.setupOf?.(config) === value.setup;

  readonly setupOf = (executor: string, config: Call['config']): string | undefined =>
    this.isModel({ executor }) ? this.agent.setupOf?.(config) : undefined;

  isModel({ executor }: Pick<AttemptRequest, 'executor'>): boolean {
    return executor === 'agent' && !this.plugins.has(executor);
  }

  mayBeAsked(request: AttemptRequest): boolean {
    if (this.isModel(request)) return true;
    const [server] = splitToolName(String((request.draft.value as Call['config']).tool));
    const isTool = request.executor === 'tool' && !this.plugins.has('tool');
    return isTool && server === AS_OF_THEN && this.today.builtIn(server) !== null;
  }

  /** As `provider/model`. */
  modelOf({ agent, model }: Call['config']): string {
    const usual = this.config.agents[String(agent)]?.model ?? 'unknown';
    return qualifiedModel(usual, typeof model === 'string' && model ? model : undefined);
  }

  executorFor(request: AttemptRequest, run: ProvenRun, now: number, asked: Asked): Executor | undefined {
    if (!this.mayBeAsked(request)) return undefined;
    const { config, deps, today } = this;
    const isModel = this.isModel(request);
    // A tool step needs its tool's figures, and an agent's record has only the text.
    const reads = isModel ? run.calls.filter((each) => !each.request.sideEffect) : [];
    const recorded = reads.flatMap(({ value }) => value.toolCalls ?? []);
    const tools = new PastTools(config, deps, today, recorded, now);
    const executor = isModel
      ? createAgentExecutor(config, deps, tools, this.directory)
      : createToolExecutor(tools, deps);
    const note = (problem: string): unknown => asked.problems.add(`${request.step}: ${problem}`);
    return {
      isAgent: executor.isAgent,
      setupOf: executor.setupOf?.bind(executor),
      hasTools: (settings) => executor.hasTools?.(settings) ?? false,
      call: async (call) => {
        try {
          const unknown = unknownVariableIn(request, run);
          if (unknown) throw notSentError(`it needs the value that \${${unknown}} had, which is not stored`);
          if (isModel) asked.steps.add(call.step);
          return this.count(await this.send(executor, call));
        } catch (error) {
          if (error instanceof CallError) this.count(error.failure);
          // Today's outage says nothing about the edit.
          if (!call.signal.aborted && tools.unanswered.size === 0) note(messageOf(error));
          throw error;
        } finally {
          tools.unanswered.forEach(note);
          await tools.close();
        }
      },
    };
  }

  close(): Promise<void> {
    return this.today.close();
  }

  /** The engine's timeout runs in virtual time, which stands still for this call. */
  private async send(executor: Executor, call: Call): Promise<Reply> {
    const release = await executor.acquire?.(call);
    const reason = new TimedOut(`timed out after ${call.timeoutMs / 1000} s`);
    try {
      const { text: mask } = this.deps.masker;
      const { prompt, shorterPrompt } = call;
      const prompts = {
        prompt: mask(prompt),
        shorterPrompt: shorterPrompt && ((share: number) => mask(shorterPrompt(share))),
      };
      return await withDeadline(systemClock, { ms: call.timeoutMs, signal: call.signal, reason }, (signal) =>
        executor.call({ ...call, ...prompts, signal }),
      );
    } finally {
      release?.();
    }
  }

  private count<Work extends Pick<Reply, 'model' | 'usage'>>(work: Work): Work {
    if (work.usage) this.spent.add(work.model, work.usage);
    return work;
  }
}

function unknownVariableIn({ draft }: AttemptRequest, { recording }: ProvenRun): string | undefined {
  return findVariables(JSON.stringify(draft.value)).find(({ name }) => recording.variables?.[name] === null)?.name;
}
