// The messages that the service would send about a test's incident, from the same composer.
import type { Clock } from '../../base/clock.js';
import type { Masker } from '../../base/masker.js';
import type { Config } from '../../config/types.js';
import type { ApprovalRequest, Ended, RunInput } from '../../engine/host.js';
import { runlessVariables } from '../../engine/variables.js';
import type { Content, MessageKind } from '../../store/message.js';
import { compose, type Composed, composeEnding } from '../../notify/text/compose.js';
import { allCallsFailed } from '../../notify/text/endings.js';
import { type NotificationSettings, settingsOf } from '../../notify/text/entries.js';
import { unattendedReason } from '../../notify/text/incidents.js';
import {
  approvalNotice,
  criticalNotice,
  escalationNotice,
  type Notice,
  unmatchedNotice,
} from '../../notify/text/notices.js';
import { callsSomeone, mentionFor, opensThread, urgencyOf } from '../../notify/outbox/audience.js';
import { listeningUrl, type TemplateLinks, templateLinks } from '../../notify/text/links.js';
import { showDraft } from '../../pipeline/request/draft.js';
import type { Pipeline } from '../../pipeline/types.js';
import { isCriticalAndUnattended } from '../../incidents/attention.js';
import type { Incident } from '../../store/tables.js';
import { hasPassed } from '../../engine/passed.js';

export interface Sent {
  kind: MessageKind;
  channel: Content['channel'];
  to?: string;
  mention: string[];
  text: string;
  request?: Record<string, unknown>;
}

interface Stage {
  config: Config;
  clock: Clock;
  masker: Masker;
  pipeline: Pipeline | null;
  pipelines: Pipeline[];
  incident: Incident;
}

export class Messages {
  readonly sent: Sent[] = [];
  /** Templates and requests that could not be rendered. */
  readonly problems: string[] = [];
  private readonly settings: NotificationSettings;
  private hasThread = false;

  constructor(private readonly stage: Stage) {
    const { pipeline, pipelines, config, incident, masker } = stage;
    this.settings = settingsOf(incident, config, { pipeline, pipelines: () => pipelines, masker });
  }

  unmatched(input: RunInput): void {
    this.tell(unmatchedNotice(this.stage.incident), input);
  }

  unattended(input: RunInput): void {
    const { incident, clock } = this.stage;
    this.tell(escalationNotice(incident, unattendedReason(incident, clock.now())), input);
  }

  /** `escalate_critical_after_seconds` have passed, and the run has not ended. */
  criticalOverdue(input: RunInput): void {
    const { incident, clock, config } = this.stage;
    if (this.isHiddenCheck()) return;
    // An alert that is written out in a test stands for a sender's.
    if (!isCriticalAndUnattended({ ...incident, source: 'alertmanager' })) return;
    const standing = { run: { status: 'running', verdict: null, headline: null }, isPaused: false } as const;
    this.tell(criticalNotice(incident, clock.now(), standing, config.slack.mention), input);
  }

  approval(request: ApprovalRequest, input: RunInput): void {
    this.tell(approvalNotice(this.stage.incident, { status: 'pending', request, votes: [], decision: null }), input);
  }

  ending({ result, report }: Ended): void {
    if (this.isHiddenCheck() && hasPassed({ result, report })) return;
    this.hasThread ||= allCallsFailed(result);
    const ending = { result, report, title: this.stage.incident.headline.title, links: this.links(result.id) };
    for (const message of composeEnding(ending, this.settings)) this.send(message);
  }

  /** A scheduled run has no incident until it has had something to say. */
  private isHiddenCheck(): boolean {
    return this.stage.incident.source === 'schedule' && this.sent.length === 0;
  }

  private tell({ status, reason, ...spec }: Notice, input: RunInput): void {
    const variables = { ...runlessVariables(this.stage.pipeline, input), status, reason, ...this.links(input.id) };
    for (const message of compose({ ...spec, variables: () => variables }, this.settings)) this.send(message);
  }

  private links(run: string): TemplateLinks {
    const { config, incident } = this.stage;
    const base = config.server.public_url ?? listeningUrl(config.server);
    return templateLinks(base, incident.id, run);
  }

  private send(message: Composed): void {
    const { kind, entry, text, request, problem } = message;
    const { incident } = this.stage;
    if (problem) this.problems.push(`the "${entry ?? kind}" notification: ${problem}`);
    if (callsSomeone(message, incident, true)) this.stage.incident = { ...incident, people_called: 1 };
    this.hasThread ||= opensThread(incident, urgencyOf(kind));
    const channel = message.channel !== 'chat' ? message.channel : this.hasThread ? 'slack' : 'log';
    const mention = channel === 'slack' ? mentionFor(message, incident) : [];
    const to = channel === 'slack' ? incident.audience.channel : undefined;
    this.sent.push({ kind, channel, to, mention, text, request: request ? showDraft(request) : undefined });
  }
}
