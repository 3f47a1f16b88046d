// `executor: tool`: one call of one tool, with no model.
import { Slots } from '../../base/slots.js';
import { isRecord } from '../../base/values.js';
import { ANY_TEXT } from '../../engine/approvals/preview.js';
import { NOT_CALLED, ONLY_IF_IT_READS } from '../../engine/entries/tool-step.js';
import { type Call, CallError, type CallAddress, type Executor, type Reply } from '../../engine/executor.js';
import { splitToolName, isSourceKind } from '../../pipeline/tools/index.js';
import { NotServed, notSentError } from '../errors.js';
import type { RemoteDeps } from '../remote/health.js';
import { readCall } from '../sources/server.js';
import { outputOf } from './output.js';
import { findTool, markOf } from './server.js';
import type { Servers } from './servers.js';
import { Timeouts } from './timeouts.js';

const CALLS_AT_ONCE = 16;

/** What the calls to one MCP server, or to one entry of a source, share. Agents' calls do not count. */
class Line extends Slots {
  readonly timeouts: Timeouts;

  constructor(
    readonly name: string,
    { clock }: RemoteDeps,
  ) {
    super(CALLS_AT_ONCE);
    this.timeouts = new Timeouts(name, clock);
  }
}

export function createToolExecutor(servers: Servers, deps: RemoteDeps): Executor {
  const lines = new Map<string, Line>();
  const lineOf = ({ config, alerts }: CallAddress): Line => {
    const [server] = splitToolName(String(config.tool));
    const name = servers.builtIn(server, alerts)?.source.path ?? server;
    const line = lines.get(name) ?? new Line(name, deps);
    lines.set(name, line);
    return line;
  };

  return {
    isAgent: false,
    limitOf: (config, alerts) => lineOf({ config, alerts }),
    acquire: (call) => lineOf(call).acquire(call.rank, call.signal, call.spare),
    async destination({ config, alerts }) {
      const [server, tool] = splitToolName(String(config.tool));
      const source = servers.builtIn(server, alerts)?.source;
      if (!source || !isSourceKind(server)) return null;
      if (!ANY_TEXT.test(JSON.stringify(config.input))) readCall(server, tool, config.input);
      return source.destination();
    },
    async targetState({ config, alerts }, isExact) {
      const [server, tool] = splitToolName(String(config.tool));
      return (await servers.builtIn(server, alerts)?.targetState(tool, config.input, isExact)) ?? null;
    },
    call(call) {
      const send = (): Promise<Reply> => callTool(call, servers, deps);
      if (call.sideEffect) return send();
      return lineOf(call)
        .timeouts.unlessHung(call.signal, send)
        .catch((error: unknown) => {
          if (error instanceof NotServed && call.config.optional) return { answer: NOT_CALLED };
          throw error;
        });
    },
    preload: () => servers.preload(),
    close: () => servers.close(),
  };
}

async function callTool(call: Call, servers: Servers, { masker }: RemoteDeps): Promise<Reply> {
  const { config, signal, sideEffect } = call;
  const name = String(config.tool);
  const { input = {} } = config;
  if (!isRecord(input)) throw notSentError(`the input of ${name} is not a map; end its template with "| tojson"`);
  const [serverName, tool] = splitToolName(name);
  const server = await servers.get(serverName, call.alerts);
  const mark = markOf(await findTool(server, name, signal));
  const isSaidToRead = server.isReadOnly || (call.onlyReads === true && call.purpose === 'task');
  if (!sideEffect && mark !== 'read' && (mark === 'write' || !isSaidToRead)) {
    if (config[ONLY_IF_IT_READS]) return { answer: NOT_CALLED };
    const why = mark ? 'its server marks it as writing' : 'it is not known to only read';
    throw notSentError(`${name} was not called, since ${why} and this call is no side effect`);
  }
  // A server may have taken minutes to start.
  if (!server.source && (await call.mayStillAct?.()) === false) throw notSentError('the action may no longer be taken');
  signal.throwIfAborted();

  const result = await server.call(tool, input, signal, {
    rank: call.rank,
    isOptional: config.optional === true,
    isCheck: call.isCheck,
    undone: call.undone,
  });
  const output = outputOf(result, masker);
  // Nobody can tell how far a tool got before it answered with an error.
  if (result.isError) throw new CallError(`${name} failed: ${output.summary}`, { isRetryable: true, notSent: false });
  return { answer: output, toolCalls: [{ name, input, result: output.text, is_error: false }] };
}
