// Replays a pipeline's past runs one at a time, and keeps only how each compares.
import { isoTime } from '../../base/text.js';
import type { AttemptRequest } from '../../engine/calls/call.js';
import type { Prices } from '../../engine/cost/prices.js';
import type { Call } from '../../engine/executor.js';
import type { ListedRun } from '../../store/queries/past-runs.js';
import type { Archive, Selection } from './archive.js';
import type { Asked, Models } from './models.js';
import { alertOf, compare, endingOf, type Outcome, untriggered } from './outcome.js';
import type { PastCall } from './past-run.js';
import { type Edit, replayRun } from './replay-run.js';
import { Spending } from './spending.js';

const RUNS_AT_ONCE = 4;
/** For a call that is like none of the run's. */
const [CHARS_A_TOKEN, USUAL_ANSWER_TOKENS] = [4, 500];

export class Replay {
  /** The latest run first. */
  readonly outcomes = new Map<string, Outcome>();
  /** Of the runs that were replayed to an ending: what they used, and what the edited pipeline would have. */
  readonly used: Record<'before' | 'after', Spending>;
  /** The runs that have a changed call which could be asked, and what that may take. */
  readonly toAsk: { runs: ListedRun[]; calls: number; estimate: Spending };

  constructor(
    private readonly archive: Archive,
    private readonly models: Models,
    private readonly edit: Pick<Edit, 'pipeline' | 'env' | 'mode'> & { prices: Prices },
  ) {
    const { prices } = edit;
    this.used = { before: new Spending(prices), after: new Spending(prices) };
    this.toAsk = { runs: [], calls: 0, estimate: new Spending(prices) };
  }

  async fromRecordings(selection: Selection): Promise<void> {
    for await (const run of this.archive.runsOf(this.edit.pipeline.name, selection)) await this.replay(run, null);
  }

  async askModels(onProgress: (done: number) => void): Promise<void> {
    const runs = this.toAsk.runs.values();
    let done = 0;
    const work = async (): Promise<void> => {
      for (const run of runs) {
        await this.replay(run, { steps: new Set(), problems: new Set() });
        onProgress(++done);
      }
    };
    await Promise.all(Array.from({ length: RUNS_AT_ONCE }, work));
  }

  private async replay(listed: ListedRun, asked: Asked | null): Promise<void> {
    const { archive, models, edit } = this;
    const note = (outcome: Omit<Outcome, 'id' | 'created_at'>): void =>
      void this.outcomes.set(listed.id, { id: listed.id, created_at: isoTime(listed.created_at), ...outcome });
    const run = await archive.read(listed);
    if (typeof run === 'string') return note({ outcome: 'skipped', why: [run] });
    const known = { alert: alertOf(run), before: endingOf(run, run.progress.steps), ...(await this.marksOf(listed)) };
    const notStarted = untriggered(run, edit.pipeline);
    if (notStarted) {
      this.used.before.addRun(run.progress);
      return note({ outcome: 'changed', ...known, after: notStarted });
    }

    const played = await replayRun(run, {
      ...edit,
      standing: (question) => archive.standing(question),
      holds: models.isSetUpAsThen,
      setupOf: models.setupOf,
      liveExecutor: asked ? (request, now) => models.executorFor(request, run, now, asked) : undefined,
    });
    const { lack } = played;
    const mayBeAsked = lack?.kind === 'call' && models.mayBeAsked(lack.request);
    const compared = compare(run, played, mayBeAsked);
    if (asked?.problems.size) {
      Object.assign(compared, { outcome: 'unanswered', why: [...asked.problems, ...(compared.why ?? [])] });
    }
    note({ ...compared, ...known, ...(asked?.steps.size && { asked_anew: [...asked.steps] }) });
    if (compared.outcome !== 'unanswered') {
      this.used.before.addRun(run.progress);
      this.used.after.addRun(played);
    }
    if (mayBeAsked && !asked) this.estimate(listed, lack, played.unused);
  }

  private async marksOf(run: ListedRun): Promise<Pick<Outcome, 'mark' | 'real_causes'>> {
    const verdicts = await this.archive.marksOf(run);
    if (verdicts.length === 0) return {};
    const causes = verdicts.flatMap(({ marks }) => marks.flatMap(({ cause }) => cause ?? []));
    const mark = verdicts.every(({ is_right }) => is_right) ? 'right' : 'wrong';
    return causes.length > 0 ? { mark, real_causes: causes } : { mark };
  }

  /** Any later call may read the new answer, so each counts with what it used in the run. */
  private estimate(
    run: ListedRun,
    first: { request: AttemptRequest; config: Call['config'] },
    later: PastCall[],
  ): void {
    const { models, toAsk } = this;
    const { request, config } = first;
    const calls = later.filter((each) => models.isModel(each.request) && !each.request.sideEffect);
    toAsk.runs.push(run);
    if (models.isModel(request)) {
      const at = calls.findIndex((each) => each.step === request.step && each.request.purpose === request.purpose);
      const [old] = at === -1 ? [] : calls.splice(at, 1);
      const usage = old?.value.usage ?? { input_tokens: 0, output_tokens: USUAL_ANSWER_TOKENS };
      const grown = request.prompt.length - (old?.value.usage ? old.request.prompt.length : 0);
      const input_tokens = usage.input_tokens + Math.max(0, Math.ceil(grown / CHARS_A_TOKEN));
      toAsk.estimate.add(models.modelOf(config), { ...usage, input_tokens });
      toAsk.calls++;
    }
    for (const { value } of calls) if (value.usage) toAsk.estimate.add(value.model, value.usage);
    toAsk.calls += calls.length;
  }
}
