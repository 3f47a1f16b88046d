// Stands in for every executor and approver, and keeps what each was asked.
import { Readable } from 'node:stream';
import { type Clock, sleep } from '../../base/clock.js';
import { hideLookalikesIn } from '../../base/lookalikes.js';
import { plural } from '../../base/text.js';
import { isRecord } from '../../base/values.js';
import type { Config } from '../../config/types.js';
import { CONTRACT_START } from '../../engine/answers/prompts.js';
import { NOT_CALLED, ONLY_IF_IT_READS } from '../../engine/entries/tool-step.js';
import { type Call, CallError, type Executor, type Reply } from '../../engine/executor.js';
import type { ApprovalRequest, Decision, DenialCause, Intent } from '../../engine/host.js';
import { denied, isWithdrawal } from '../../engine/side-effects/denials.js';
import { judgeResponse } from '../../executors/http.js';
import { buildRequest, type HttpRequest } from '../../executors/http-request.js';
import { readCall } from '../../executors/sources/server.js';
import { AGENT_EXECUTORS, isAgentName } from '../../pipeline/executor-schemas.js';
import { printValue } from '../../pipeline/template/index.js';
import { isSourceKind, splitToolName } from '../../pipeline/tools/index.js';
import type { Entry } from '../../pipeline/types.js';
import { quorumAmong, whyRefused } from './approvers.js';
import { TestMistake } from './failures.js';
import type { TestCase } from './load.js';
import { narrowness, type Picked, type StepPicker } from './step-picker.js';
import { type Turn, turnAt, type TurnKind, type Turns } from './turns.js';

const ONLY_IF_UNAPPROVED = ['cooling_down', 'over_hourly_limit', 'begun_before', 'sent_by_other_item', 'unconfirmed'];
const APPROVER = 'tester';
const STAND_IN = /(?!^)https:\/\/[\w-]+\.invalid/g;

/** For a variable that the test does not set. It is a URL, since that is the one place where its form matters. */
export function standIn(variable: string): string {
  return `https://${variable.toLowerCase().replace(/[^a-z\d]/g, '-')}.invalid`;
}

/** A call or an approval request. A verifier's calls are not among them. */
export interface Asked {
  step: string;
  prompt: string;
}

export class Script {
  readonly asked: Asked[] = [];
  /** Rejects at a call that the script has no turn for, so that the test's mistake is not taken for a failed step. */
  readonly broken: Promise<never>;
  /** By path: the latest of each side effect. */
  readonly intents = new Map<string, Intent>();
  private readonly lines: { picked: Picked; turns: Turns }[];
  private readonly counts = new Map<string, number>();
  /** By path: the latest turn, and how often its verifier has been called. */
  private readonly latest = new Map<string, { turn: Turn; verified: number }>();
  private fail!: (mistake: TestMistake) => void;

  constructor(
    private readonly test: TestCase,
    private readonly picker: StepPicker,
    private readonly clock: Clock,
    private readonly config: Config,
  ) {
    // The test's own lines come before the file's, and a branch's before a whole step's.
    this.lines = [test.script, test.sharedScript].flatMap((script) =>
      script
        .map((turns) => ({ picked: picker.called(turns.place), turns }))
        .sort((a, b) => narrowness(b.picked) - narrowness(a.picked)),
    );
    for (const { picked, turns } of this.lines) checkFit(turns, picked.entry);
    this.broken = new Promise((_resolve, reject) => (this.fail = reject));
  }

  executors(custom: readonly string[]): Map<string, Executor> {
    const scripted = [...AGENT_EXECUTORS, 'http', ...custom].map((name): [string, Executor] => [
      name,
      {
        isAgent: isAgentName(name),
        hasTools: () => name === 'agent',
        call: (call) => this.reply(call, name === 'http'),
      },
    ]);
    return new Map([['tool', { isAgent: false, call: (call) => this.callTool(call) }], ...scripted]);
  }

  /** The built-in sources that count as set up: those of which a tool step is scripted. */
  sources(): string[] {
    return this.lines.flatMap(({ picked: { entry } }) =>
      entry?.kind === 'step' && entry.tool ? entry.tool.server : [],
    );
  }

  async decide(request: ApprovalRequest, signal: AbortSignal): Promise<Decision> {
    const { step, prompt, min_approvals } = request;
    const turn = this.next(step, prompt);
    if (!turn) return never();
    const [refusal] = (turn.by ?? []).flatMap((person) => whyRefused(this.config, request, person) ?? []);
    if (refusal) {
      this.fail(new TestMistake(turn.place.at('by'), refusal));
      return never();
    }
    const { approval, by = Array.from({ length: min_approvals }, (_, at) => APPROVER + (at ? `-${at + 1}` : '')) } =
      turn;
    if (turn.after_seconds > 0) await sleep(this.clock, turn.after_seconds * 1000, signal);
    if (turn.denied && isWithdrawal(turn.denied)) return { status: 'withdrawn', why: turn.denied };
    if (approval === 'reject') return { status: 'rejected', by: by[0] ?? APPROVER, comment: turn.comment ?? null };
    const people = quorumAmong(this.config, by, min_approvals);
    return approval === 'approve' && people ? { status: 'approved', by: people } : never();
  }

  /** No server is asked for its marks, so an MCP tool reads only if the pipeline or the config says so. */
  private async callTool(call: Call): Promise<Reply> {
    if (call.config[ONLY_IF_IT_READS]) return { answer: NOT_CALLED };
    const { tool: name, input } = call.config as { tool: string; input: unknown };
    const [server, tool] = splitToolName(name);
    if (isSourceKind(server) && !Object.hasOwn(this.config.mcp_servers, server)) readCall(server, tool, input);
    const { answer, recorded } = await this.reply(call, false);
    if (recorded) return { answer, recorded };
    const given = isRecord(answer) ? answer : { summary: printValue(answer) };
    const text = printValue(given.text ?? given.summary ?? '');
    const output = hideLookalikesIn({ summary: text, evidence: [], ...given, text });
    return { answer: output, toolCalls: [{ name, input, result: output.text, is_error: false }] };
  }

  private async reply(call: Call, isHttp: boolean): Promise<Reply> {
    const url = (): string => String(call.config.url).trim().replace(STAND_IN, '1');
    const request = isHttp ? buildRequest({ ...call.config, url: url() }) : null;
    const prompt = call.prompt.includes(CONTRACT_START)
      ? call.prompt.slice(0, call.prompt.lastIndexOf(CONTRACT_START))
      : call.prompt;
    const turn = call.purpose === 'verify' ? this.nextOfVerifier(call.step) : this.next(call.step, prompt);
    if (!turn) return never();
    const exempt = turn.denied && exemptFrom(turn.denied, this.intents.get(call.step));
    if (exempt) {
      this.fail(new TestMistake(turn.place, `the service never denies ${exempt} as ${turn.denied}`));
      return never();
    }
    if (turn.after_seconds > 0) await sleep(this.clock, turn.after_seconds * 1000, call.signal);
    if (turn.denied) return { answer: null, recorded: denied(turn.denied, `"${call.step}" was not sent`) };
    const usage = turn.tokens === undefined ? undefined : { input_tokens: 0, output_tokens: turn.tokens };
    const work = { usage, cost: turn.cost === 'unpriced' ? null : (turn.cost ?? 0) };
    if (turn.error) throw new CallError(turn.error, { isRetryable: turn.retryable, notSent: turn.not_sent, ...work });
    const answer = request && turn.response ? await respond(request, turn.response) : turn.answer;
    return { answer, ...work, toolCalls: turn.tool_calls };
  }

  private next(step: string, prompt: string): Turn | undefined {
    this.asked.push({ step, prompt });
    const call = this.counts.get(step) ?? 0;
    this.counts.set(step, call + 1);
    const turns = this.lines.find(({ picked }) => this.picker.fits(picked, step))?.turns;
    const turn = this.take(turns, call, `"${step}"`);
    if (turn) this.latest.set(step, { turn, verified: 0 });
    return turn;
  }

  private nextOfVerifier(step: string): Turn | undefined {
    const latest = this.latest.get(step);
    return latest && this.take(latest.turn.verifier, latest.verified++, `the verifier of "${step}"`, latest.turn);
  }

  private take(turns: Turns | null | undefined, call: number, who: string, holder?: Turn): Turn | undefined {
    const turn = turns ? turnAt(turns, call) : undefined;
    if (turn) return turn;
    const { place } = turns ?? holder ?? this.test;
    const lack = turns ? `was called ${call + 1} times, and this list has ${plural(call, 'turn')}` : 'has no script';
    this.fail(new TestMistake(place, turns ? `${who} ${lack}` : `the run reached ${who}, which ${lack}`));
    return undefined;
  }
}

function never(): Promise<never> {
  return new Promise(() => undefined);
}

function respond(
  request: HttpRequest,
  { status, headers, body = '' }: NonNullable<Turn['response']>,
): Promise<unknown> {
  const isText = typeof body === 'string';
  const given = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value] as const);
  return judgeResponse(request, {
    status,
    headers: { ...(!isText && { 'content-type': 'application/json' }), ...Object.fromEntries(given) },
    data: Readable.from([isText ? body : JSON.stringify(body)]),
  });
}

function exemptFrom(cause: DenialCause['kind'], intent: Intent | undefined): string | null {
  if (!ONLY_IF_UNAPPROVED.includes(cause)) return null;
  return intent?.isUndo ? 'an undo' : intent?.approved ? 'an approved side effect' : null;
}

function checkFit({ turns }: Turns, target: Entry | { kind: 'verifier'; executor: string } | null): void {
  const executor = target && 'executor' in target ? target.executor : 'human';
  const fitting: TurnKind[] =
    executor === 'human' ? ['approval'] : [executor === 'http' ? 'response' : 'answer', 'error'];
  for (const { kind, place, verifier, denied: cause } of turns) {
    if (cause) {
      const isDeniable = target?.kind === 'step' && (cause === 'over_daily_cost' ? target.agent : target.side_effect);
      const mayBeDenied = executor === 'human' ? isWithdrawal(cause) : isDeniable;
      if (!mayBeDenied)
        throw new TestMistake(
          place,
          'only a side effect is denied, or an approval as no_longer_firing, incident_closed or paused, or an agent as over_daily_cost',
        );
    } else if (!fitting.includes(kind)) {
      throw new TestMistake(place, `its executor is ${executor}, so it takes "${fitting.join('" or "')}"`);
    }
    if (!verifier) continue;
    if (target?.kind !== 'step' || !target.verifier) throw new TestMistake(verifier.place, 'it has no verifier');
    checkFit(verifier, { kind: 'verifier', executor: target.verifier.executor });
  }
}
