import type { Masker } from '../../base/masker.js';
import { messageOf } from '../../base/text.js';
import { ToolLog, wasCut } from '../../engine/answers/tool-log.js';
import { type Call, CallError, type Reply } from '../../engine/executor.js';
import { outage, notSentError } from '../errors.js';
import { countOf, fieldsOf, listOf, textOf, type Frame } from '../remote/frame.js';
import type { FrameSocket, Listener, Loss } from '../remote/frame-socket.js';
import { AgentFailure, answerOf, modelOf } from '../remote/work.js';
import type { SocketPool } from './pool.js';

/** The socket closed before any reply to our request, as happens to one that went stale in the pool. */
export class Unanswered extends CallError {}

// The gateway's errors have no code, so they are told apart by text. Any other may be temporary, as when it is busy.
const PERMANENT_ERROR = /not found|unknown|invalid|must |required|missing|not authenticated|unauthori[sz]ed|forbidden/i;

let lastId = 0;

/** One `agent` request on a borrowed socket, which it gives back or closes. */
export function exchange(
  pool: SocketPool,
  socket: FrameSocket,
  params: Frame,
  call: Call,
  masker: Masker,
): Promise<Reply> {
  const { signal } = call;
  if (signal.aborted) {
    pool.giveBack(socket);
    return Promise.reject(outage(`${pool.label} was not asked: ${messageOf(signal.reason)}`));
  }
  if (!socket.isOpen) return Promise.reject(outage(`${pool.label} hung up right after signing us in`));
  return new Promise((resolve, reject) => {
    const id = String(++lastId);
    const tools = new ToolLog(masker, { uncutRoom: pool.repeatsTrace ? 0 : undefined });
    const listener = new Exchange(id, pool, socket, signal, masker, tools, resolve, reject);
    socket.listener = listener;
    call.trackWork?.(() => ({ toolCalls: tools.calls }));
    signal.addEventListener('abort', listener);
    socket.send({ type: 'req', id, method: 'agent', params });
  });
}

class Exchange implements Listener {
  private accepted = false;

  constructor(
    private readonly id: string,
    private readonly pool: SocketPool,
    private readonly socket: FrameSocket,
    private readonly signal: AbortSignal,
    private readonly masker: Masker,
    private readonly tools: ToolLog,
    private readonly resolve: (reply: Reply) => void,
    private readonly reject: (error: CallError) => void,
  ) {}

  frame(frame: Frame): void {
    if (frame.type !== 'res' || frame.id !== this.id) return;
    const payload = fieldsOf(frame.payload);
    if (frame.ok === false) this.fail(textOf(fieldsOf(frame.error).message) || 'no reason given');
    else if (frame.ok === true && payload.status === 'ok') this.finish(fieldsOf(payload.result));
    else if (payload.status === 'accepted' || payload.status === 'trace_event') {
      this.accepted = true;
      if (payload.event) noteTool(this.tools, fieldsOf(payload.event));
    } else this.hangUp(`sent a reply that is not understood (status ${JSON.stringify(payload.status ?? null)})`);
  }

  lost({ reason, tooLarge, unreadable }: Loss): void {
    this.release();
    const { label } = this.pool;
    if (tooLarge && !this.accepted) {
      this.reject(notSentError(`${label} refused the prompt for its size`));
      return;
    }
    const Kind = this.accepted || unreadable ? CallError : Unanswered;
    const failure = { toolCalls: this.tools.calls, isRetryable: true, notSent: false };
    this.reject(new Kind(`the connection to ${label} was lost: ${reason}`, failure));
  }

  /** The signal's listener. The protocol has no cancel: closing the socket is what stops the agent. */
  handleEvent(): void {
    this.hangUp(`was told to stop: ${messageOf(this.signal.reason)}`);
  }

  private hangUp(what: string): void {
    this.release();
    this.socket.close();
    const failure = { toolCalls: this.tools.calls, isRetryable: true, notSent: false };
    this.reject(new CallError(`${this.pool.label} ${what}`, failure));
  }

  private fail(reason: string): void {
    this.release();
    this.pool.giveBack(this.socket);
    const { label } = this.pool;
    if (this.accepted) this.reject(new AgentFailure(label, reason, { toolCalls: this.tools.calls }));
    else this.reject((PERMANENT_ERROR.test(reason) ? notSentError : outage)(`${label} refused the call: ${reason}`));
  }

  private finish(result: Frame): void {
    this.release();
    this.pool.giveBack(this.socket);
    const work = this.toolsOf(listOf(result.trace).map(fieldsOf));
    const { toolCalls } = work;
    const meta = fieldsOf(result.meta);
    const agentMeta = fieldsOf(meta.agentMeta);
    const tokens = fieldsOf(agentMeta.usage);
    const usage = { input_tokens: countOf(tokens.input_tokens), output_tokens: countOf(tokens.output_tokens) };
    const model = modelOf(agentMeta);
    const answer = answerOf(result);
    if (!meta.aborted && answer !== undefined) this.resolve({ answer, model, usage, ...work });
    else {
      const reason = meta.aborted ? 'the agent was stopped before it finished' : 'a result with no text';
      this.reject(new AgentFailure(this.pool.label, reason, { model, usage, toolCalls }));
    }
  }

  private toolsOf(trace: Frame[]): Pick<Reply, 'toolCalls' | 'uncutToolCalls'> {
    const readTrace = (): ToolLog => {
      const log = new ToolLog(this.masker);
      for (const event of trace) noteTool(log, event);
      return log;
    };
    const tools = this.tools.calls.length > 0 ? this.tools : readTrace();
    const { calls: toolCalls, forQuotes } = tools;
    if (!toolCalls.some(({ result }) => wasCut(result ?? ''))) return { toolCalls };
    this.pool.repeatsTrace = trace.some(({ type, content }) => type === 'tool_result' && content);
    if (forQuotes.uncutToolCalls) return { toolCalls, ...forQuotes };
    return { toolCalls, uncutToolCalls: () => readTrace().forQuotes.uncutToolCalls?.() ?? [] };
  }

  private release(): void {
    this.socket.listener = null;
    this.signal.removeEventListener('abort', this);
  }
}

/** Trace events carry no call id, so a result belongs to the oldest open call of its tool. */
function noteTool(tools: ToolLog, event: Frame): void {
  const name = textOf(event.name);
  if (event.type === 'tool_call') tools.begin(name, event.input);
  if (event.type !== 'tool_result' && event.type !== 'tool_denied') return;
  const isDenied = event.type === 'tool_denied';
  const content = isDenied ? `denied: ${textOf(event.reason)}` : (event.content ?? '');
  const result = typeof content === 'string' ? content : JSON.stringify(content);
  tools.end(tools.open(name), result, isDenied || event.is_error === true);
}
