// A test's incident: its run with the script in place of the world, and the messages that come of it.
import type { Alert, Source } from '../../alerts/alert.js';
import type { Masker } from '../../base/masker.js';
import { suggest } from '../../base/nearest.js';
import type { VirtualClock } from '../../base/virtual-clock.js';
import { newIncident } from '../../incidents/new-incident.js';
import type { Cancellation } from '../../engine/host.js';
import { type Ask, runInMemory, type Start } from '../../engine/in-memory.js';
import type { StepResult } from '../../engine/result.js';
import type { Pipeline } from '../../pipeline/types.js';
import { AUTOMATIC, SCHEDULED } from '../../incidents/runs/queue-run.js';
import { createMasking } from '../../config/masking.js';
import type { Incident } from '../../store/tables.js';
import { AlertTimeline } from './alert-timeline.js';
import type { Observed } from './expectations.js';
import { TestMistake } from './failures.js';
import type { TestCase } from './load.js';
import { scriptedStanding } from './marks.js';
import { Messages, type Sent } from './messages.js';
import type { Subject } from './routing.js';
import { Script, standIn } from './script.js';
import type { StepPicker } from './step-picker.js';

export class TestRun {
  private readonly masker: Masker;
  private readonly incident: Incident;
  private readonly start: Start;
  private readonly messages: Messages;

  /** The alerts are at least one, and the most severe is first. */
  constructor(
    private readonly test: TestCase,
    private readonly subject: Subject,
    private readonly clock: VirtualClock,
    pipeline: Pipeline | null,
    source: Source,
    given: Alert[],
  ) {
    const { config, pipelines } = subject;
    const { masker, redactAlert, hideVariables } = createMasking(config);
    if (pipeline) hideVariables(pipeline, test.env);
    const alerts = given.map(redactAlert);
    const origin = { sender: 'test', source, group: '' };
    const opened = newIncident(config, origin, pipeline, alerts[0] as Alert, clock.now());
    const audience = { ...opened.audience, mode: test.mode ?? opened.audience.mode };
    const incident: Incident = { ...opened, audience, no_run: pipeline ? null : 'unmatched' };
    this.masker = masker;
    this.incident = incident;
    this.start = {
      started_by: source === 'schedule' ? SCHEDULED : AUTOMATIC,
      incident_id: incident.id,
      mode: incident.audience.mode,
      source,
      alerts,
      history: test.history,
      related: test.related,
    };
    this.messages = new Messages({ config, clock, masker, pipeline, pipelines, incident });
  }

  unmatched(): Sent[] {
    this.messages.unmatched({ incident_id: null, ...this.start, id: '', started_at: this.clock.now(), lead: 0 });
    return this.messages.sent;
  }

  /** Throws a `TestMistake` if the script does not fit the run. */
  async run(pipeline: Pipeline, picker: StepPicker): Promise<Observed & Pick<Messages, 'sent' | 'problems'>> {
    const { test, clock, messages, start } = this;
    const { config } = this.subject;
    const script = new Script(test, picker, clock, config);
    const timeline = new AlertTimeline(test, start.alerts, Boolean(config.alertmanager.url), clock);
    const known = pipeline.variables.map(({ name }) => name);
    const stray = Object.keys(test.env).find((name) => !known.includes(name));
    if (stray !== undefined) {
      throw new TestMistake(test.placeOf('env'), `"${pipeline.name}" uses no ${stray}${suggest(stray, known)}`);
    }
    const unset = pipeline.variables.filter(({ hasDefault }) => !hasDefault);
    const started: StepResult[] = [];
    let isAttended = false;
    const ask: Ask = async (request, signal) => {
      messages.approval(request, input);
      const decision = await script.decide(request, signal);
      isAttended ||= !signal.aborted;
      return decision;
    };
    const { input, pass, ended } = runInMemory(
      pipeline,
      { ...start, sources: script.sources() },
      {
        clock,
        executors: script.executors(this.subject.custom),
        ask: timeline.whileFiring(ask),
        judge(intent) {
          script.intents.set(intent.step, intent);
          return timeline.judge(intent);
        },
        standing: scriptedStanding(test, pipeline),
        env: { ...Object.fromEntries(unset.map(({ name }) => [name, standIn(name)])), ...test.env },
        masker: this.masker,
        stepTimeoutSeconds: config.runs.step_timeout_seconds,
        observer: {
          stepStarted(step) {
            picker.note(step);
            started.push(step);
          },
        },
      },
    );
    const cancelAfter = (seconds: number | undefined, cancellation: Cancellation): void => {
      if (seconds === 0) pass.cancel(cancellation);
      else if (seconds && seconds < Infinity) clock.after(seconds * 1000, () => pass.cancel(cancellation));
    };
    cancelAfter(timeline.resolved, { reason: 'the incident resolved', soft: true });
    cancelAfter(test.cancelled_after_seconds, { reason: 'cancelled by tester', soft: false });
    const { escalate_at } = this.incident;
    if (escalate_at !== null)
      clock.after(escalate_at - clock.now(), () => isAttended || timeline.isResolved || messages.unattended(input));
    const { escalate_critical_after_seconds: seconds } = config.incidents;
    if (seconds > 0) clock.after(seconds * 1000, () => timeline.isQuiet || messages.criticalOverdue(input));

    const outcome = await clock.drive(Promise.race([ended, script.broken])).finally(() => pass.abandon());
    messages.ending(outcome);
    return { result: outcome.result, started, asked: script.asked, sent: messages.sent, problems: messages.problems };
  }
}
