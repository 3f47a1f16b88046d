// The tools of a changed call. They answer from the run's recording, or as of its time, and never from today's systems.
import { isDeepStrictEqual } from 'node:util';
import type { Tool } from '@modelcontextprotocol/client';
import { messageOf, isoTime, truncate } from '../../base/text.js';
import type { ToolCall } from '../../engine/executor.js';
import { Servers, type ServersConfig } from '../../executors/tools/servers.js';
import { notSentError } from '../../executors/errors.js';
import type { RemoteDeps } from '../../executors/remote/health.js';
import type { ToolResult, ToolServer } from '../../executors/tools/server.js';
import { splitToolName } from '../../pipeline/tools/index.js';

type Input = Record<string, unknown>;

export const AS_OF_THEN = 'prometheus';
const PROMQL_TEXT = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`/g;
/** These can read past a query's own time. */
const PROMQL_TIME_TRAVEL = /@\s*[\d+.]|\boffset[\s(]*-/i;

export class PastTools extends Servers {
  /** Each call that had no answer, in words. */
  readonly unanswered = new Set<string>();
  private readonly given = new Set<ToolCall>();

  /** `today` only lists the MCP servers' tools. `time` is that of the call that is being replayed. */
  constructor(
    config: ServersConfig,
    deps: RemoteDeps,
    private readonly today: Servers,
    private readonly recorded: readonly ToolCall[],
    private readonly time: number,
  ) {
    super(config, { ...deps, clock: { ...deps.clock, now: () => time } });
  }

  override async get(...[name, alerts]: Parameters<Servers['get']>): Promise<ToolServer> {
    const builtIn = this.builtIn(name, alerts);
    const server = builtIn ?? (await this.today.get(name, alerts));
    return {
      isReadOnly: server.isReadOnly,
      source: server.source,
      tools: (signal) => server.tools(signal).catch((error: unknown) => this.recordedTools(name, error)),
      call: async (tool, input, signal) => {
        const call = `${name}/${tool} ${truncate(JSON.stringify(input), 200)}`;
        const recorded = this.find(`${name}/${tool}`, input);
        if (recorded) return recorded;
        if (!builtIn || name !== AS_OF_THEN) return this.refuse(call, 'the run did not make this call');
        return this.asOfThen(call, input, (then) => builtIn.call(tool, then, signal), tool === 'query');
      },
    };
  }

  /** Where it was called several times, the results come in their order, and the last one stays. */
  private find(name: string, input: Input): ToolResult | undefined {
    const same = this.recorded.filter(
      (call) => call.name === name && call.result !== null && isDeepStrictEqual(call.input, input),
    );
    const call = same.find((each) => !this.given.has(each)) ?? same.at(-1);
    if (call) this.given.add(call);
    return call && { content: [{ type: 'text', text: call.result ?? '' }], isError: call.is_error };
  }

  private async asOfThen(
    call: string,
    input: Input,
    send: (input: Input) => Promise<ToolResult>,
    isQuery: boolean,
  ): Promise<ToolResult> {
    if (isQuery && PROMQL_TIME_TRAVEL.test(String(input.query).replace(PROMQL_TEXT, ''))) {
      this.refuse(call, 'it could read samples from after the run');
    }
    const isEarlier = typeof input.at === 'string' && Date.parse(input.at) <= this.time;
    const result = await send(isQuery && !isEarlier ? { ...input, at: isoTime(this.time) } : input).catch(
      (error: unknown) => this.refuse(call, messageOf(error)),
    );
    // The samples may be past Prometheus's retention.
    const { inconclusive, count } = result.output?.data ?? { inconclusive: null, count: null };
    if (inconclusive || count === 0) this.unanswered.add(`${call}: Prometheus has no complete data for that time`);
    return result;
  }

  /** An MCP server may be out of reach from where the replay runs. */
  private recordedTools(server: string, error: unknown): Tool[] {
    const names = this.recorded.map(({ name }) => splitToolName(name)).filter(([each]) => each === server);
    if (names.length === 0) throw error;
    const definition = { inputSchema: { type: 'object' as const }, annotations: { readOnlyHint: true } };
    return [...new Set(names.map(([, name]) => name))].map((name) => ({ name, ...definition }));
  }

  private refuse(call: string, why: string): never {
    this.unanswered.add(`${call}: ${why}`);
    throw notSentError(`there is no answer to this call: ${why}`);
  }
}
