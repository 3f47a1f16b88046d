// The messages that the service would send about a test's incident, from the same composer.
import type { Clock } from '../base/clock.js';
import type { Config } from '../config/types.js';
import type { ApprovalRequest, Ended, RunInput } from '../engine/host.js';
import { runlessVariables } from '../engine/variables.js';
import { maskLines, plainText } from '../message/lines.js';
import { type MessageKind, needsPerson } from '../message/message.js';
import { compose, type Composed, composeEnding, type Occasion, type Setting } from '../notify/compose.js';
import { learnedNothing } from '../notify/ending-text.js';
import { approvalLines, NO_RUN, openedLines, unattendedReason, escalationLines } from '../notify/incident-text.js';
import { listeningUrl, type TemplateLinks, templateLinks } from '../notify/links.js';
import { showDraft } from '../pipeline/draft.js';
import type { Pipeline } from '../pipeline/types.js';
import type { Incident } from '../store/tables.js';

export interface Sent {
  kind: MessageKind;
  channel: Composed['channel'];
  to?: string;
  mention: string[];
  text: string;
  request?: Record<string, unknown>;
}

export interface Stage {
  config: Config;
  clock: Clock;
  mask: (text: string) => string;
  pipeline: Pipeline | null;
  incident: Incident;
}

export class Messages {
  readonly sent: Sent[] = [];
  /** Templates and requests that could not be rendered. */
  readonly problems: string[] = [];
  private readonly setting: Setting;
  private hasThread: boolean;

  constructor(private readonly stage: Stage) {
    const { pipeline, config, incident, mask } = stage;
    this.hasThread = !incident.audience.quiet;
    this.setting = { pipeline, defaults: config.notifications, shadow: incident.audience.mode === 'shadow', mask };
  }

  unmatched(input: RunInput): void {
    const occasion = { kind: 'unmatched' as const, entries: ['unmatched'], lines: openedLines(this.stage.incident) };
    this.tell(occasion, input, { status: 'unmatched', reason: NO_RUN.unmatched });
  }

  unattended(input: RunInput): void {
    const { incident, clock } = this.stage;
    const reason = unattendedReason(incident, clock.now());
    const occasion = { kind: 'escalation' as const, entries: ['escalate'], lines: escalationLines(incident, reason) };
    this.tell(occasion, input, { status: 'escalated', reason });
  }

  approval(request: ApprovalRequest): void {
    const lines = approvalLines(this.stage.incident, { status: 'pending', request, votes: [], decision: null });
    this.send({ kind: 'approval', channel: 'slack', text: plainText(maskLines(lines, this.stage.mask)) });
  }

  ending({ result, report }: Ended): void {
    this.hasThread ||= learnedNothing(result);
    const ending = { result, report, title: this.stage.incident.headline.title, links: this.links(result.id) };
    for (const message of composeEnding(ending, this.setting)) this.send(message);
  }

  private tell(
    occasion: Omit<Occasion, 'variables'>,
    input: RunInput,
    facts: { status: string; reason: string },
  ): void {
    const variables = { ...runlessVariables(this.stage.pipeline, input), ...facts, ...this.links(input.id) };
    for (const message of compose({ ...occasion, variables: () => variables }, this.setting)) this.send(message);
  }

  private links(run: string): TemplateLinks {
    const { config, incident } = this.stage;
    const base = config.server.public_url ?? listeningUrl(config.server);
    return templateLinks(base, incident.id, run);
  }

  private send({
    kind,
    text,
    request,
    problem,
    ...message
  }: Pick<Composed, 'kind' | 'channel' | 'text'> & Partial<Composed>): void {
    const { audience } = this.stage.incident;
    if (problem) this.problems.push(`the "${message.entry ?? kind}" notification: ${problem}`);
    this.hasThread ||= needsPerson(kind);
    const channel = message.channel === 'slack' && !this.hasThread ? 'log' : message.channel;
    const mention = channel === 'slack' && needsPerson(kind) && !this.setting.shadow ? audience.mention : [];
    const to = channel === 'slack' ? audience.channel : undefined;
    this.sent.push({ kind, channel, to, mention, text, request: request ? showDraft(request) : undefined });
  }
}
