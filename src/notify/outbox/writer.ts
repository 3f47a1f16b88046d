// Decides where each composed message goes, and stores it there.
import { keyOf } from '../../base/hash.js';
import type { Log } from '../../base/log.js';
import type { Config } from '../../config/types.js';
import { type Line, maskLines, plainText } from '../../base/lines.js';
import {
  type Content,
  type MessageKind,
  needsPerson,
  POST_LANE,
  priorityOf,
  type Urgency,
  WEBHOOK_LANE,
} from '../../store/message.js';
import { showDraft } from '../../pipeline/request/draft.js';
import { appendMessage, insertCard, type NewMessage, touchCard } from '../../store/queries/outbox.js';
import type { Tx } from '../../store/store.js';
import type { Incident } from '../../store/tables.js';
import type { Composed } from '../text/compose.js';
import { openedLines, titleOf } from '../text/incidents.js';

const UNDELIVERED_AFTER_MS = 300_000;
/** A run's steps often end in quick succession, and one edit can show them all. */
const PROGRESS_DELAY_MS = 1000;
const ORIGIN = /^\s*(?:https?:\/\/(?:[^/?#]*@)?)?(\$\{\w+|[^/?#]*)/i;

export interface WriterDeps {
  config: Config;
  log: Log;
  mask: (text: string) => string;
  /** Something now waits to be delivered. */
  wake: () => void;
}

type Reply = Pick<Composed, 'kind' | 'lines' | 'mention'>;

export function mentionFor({ kind, mention }: Reply, audience: Incident['audience']): string[] {
  return needsPerson(kind) && audience.mode !== 'shadow' ? (mention ?? audience.mention) : [];
}

/** Writes one piece of news. */
export class OutboxWriter {
  /** It has written a message that names `mention`, or would if Slack were configured. */
  calledPeople = false;
  /** It has written a message for Slack or a webhook. */
  hasSent = false;
  /** Null until the card has been looked for. */
  private hasCard: boolean | null;

  constructor(
    private readonly deps: WriterDeps,
    readonly tx: Tx,
    readonly incident: Readonly<Incident>,
    readonly now: number,
  ) {
    this.hasCard = deps.config.slack.bot_token ? null : false;
  }

  /** Brings the card up to date, and makes it if it is due. False when this incident's messages go to the log. */
  async card(urgency: Urgency, lines?: Line[]): Promise<boolean> {
    if (this.hasCard !== null) return this.hasCard;
    const { incident, tx } = this;
    const priority = priorityOf(urgency === 'reply' ? 'reply' : 'card', incident.rank);
    const due = this.now + (urgency === 'reply' ? PROGRESS_DELAY_MS : 0);
    if ((await touchCard(tx, { incident: incident.id, due, priority })) === 0) {
      const wanted = urgency === 'approval' || urgency === 'escalation' || incident.no_run !== null;
      if (incident.audience.quiet && !wanted) return false;
      const shown = lines ?? maskLines(openedLines(incident), this.deps.mask);
      await insertCard(
        tx,
        this.slackRow('card', priorityOf('card', incident.rank), { channel: 'slack', lines: shown }),
      );
    }
    tx.afterCommit(this.deps.wake);
    return (this.hasCard = true);
  }

  /** A built-in message that no `notifications` entry can change. */
  say(kind: MessageKind, lines: Line[]): Promise<void> {
    return this.reply({ kind, lines: maskLines(lines, this.deps.mask) }, null);
  }

  /** `approval` is the id of the request that they are about. */
  async send(messages: Composed[], approval: string | null = null): Promise<void> {
    for (const message of messages) {
      const { entry, kind, channel, lines, problem } = message;
      if (problem) {
        const fields = { incident: this.incident.id, entry, problem: this.deps.mask(problem) };
        this.tx.afterCommit(() => this.deps.log.warn('a notification could not be rendered', fields));
      }
      if (channel === 'webhook') await this.webhook(message, this.deps.mask(problem ?? ''));
      // Slack is never told of its own failure.
      else if (channel === 'log' || kind === 'undelivered') await this.record(kind, lines);
      else await this.reply(message, kind === 'approval' ? approval : null);
    }
  }

  /** To the log and the console. */
  async record(kind: MessageKind, lines: Line[]): Promise<void> {
    const level = kind === 'undelivered' ? 'error' : needsPerson(kind) || kind === 'unmatched' ? 'warn' : 'info';
    this.tx.afterCommit(() => this.deps.log[level](plainText(lines), { incident: this.incident.id, kind }));
    await appendMessage(this.tx, this.row(kind, { channel: 'log', lines }));
  }

  private async reply(message: Reply, subject: string | null): Promise<void> {
    const { kind, lines } = message;
    const urgent = needsPerson(kind);
    this.calledPeople ||= urgent;
    const urgency = kind === 'approval' ? kind : urgent ? 'escalation' : 'card';
    if (!(await this.card(urgency))) return this.record(kind, lines);
    const { audience, rank } = this.incident;
    const broadcast = urgent || kind === 'abort';
    const content: Content = { channel: 'slack', lines, broadcast, mention: mentionFor(message, audience) };
    const row = this.slackRow(kind, priorityOf(broadcast ? urgency : 'reply', rank), content);
    await appendMessage(this.tx, { ...row, subject, alarm_at: urgent ? this.now + UNDELIVERED_AFTER_MS : null });
  }

  private async webhook({ kind, lines, request, page_key }: Composed, problem: string): Promise<void> {
    const row = this.row(kind, { channel: 'webhook', lines, page_key, ...(request && { request }) });
    if (!request) {
      await appendMessage(this.tx, {
        ...row,
        destination: 'webhook',
        status: 'failed',
        delivered_at: null,
        problem: { error: problem },
      });
      return this.webhookFailed(kind, problem);
    }
    // The rest of a URL may be a secret.
    const destination = ORIGIN.exec(String(showDraft(request).url))?.[1]?.replace(/^\$\{\w+/, '$&}') ?? '';
    const lane = WEBHOOK_LANE + keyOf(request.urlStart ?? destination);
    const priority = priorityOf(kind === 'resolved' || kind === 'ending' ? 'reply' : 'escalation', this.incident.rank);
    await appendMessage(this.tx, { ...this.waiting(row), destination, lane, priority });
    this.tx.afterCommit(this.deps.wake);
  }

  /** A page that never went out is itself a reason to call someone. */
  webhookFailed(kind: MessageKind, error: string): Promise<void> {
    const title = titleOf(this.incident);
    const lines: Line[] = [
      [{ icon: 'warning' }, { bold: `A webhook was not delivered: ${title}` }],
      [`The ${kind} notification: ${error}`],
    ];
    if (kind === 'undelivered') return this.record(kind, lines);
    return this.say(needsPerson(kind) || kind === 'unmatched' ? 'failure' : 'webhook_failed', lines);
  }

  private slackRow(kind: MessageKind, priority: number, content: Content): NewMessage {
    const { channel, mode } = this.incident.audience;
    const row = this.waiting(this.row(kind, mode === 'shadow' ? { ...content, mention: [], shadow: true } : content));
    return { ...row, destination: channel, lane: POST_LANE + channel, priority };
  }

  private waiting(row: NewMessage): NewMessage {
    this.hasSent = true;
    return { ...row, status: 'pending', due_at: this.now, delivered_at: null };
  }

  private row(kind: MessageKind, content: Content): NewMessage {
    return {
      incident_id: this.incident.id,
      kind,
      subject: null,
      destination: 'log',
      lane: '',
      priority: 0,
      status: 'delivered',
      created_at: this.now,
      due_at: null,
      alarm_at: null,
      delivered_at: this.now,
      problem: null,
      content,
    };
  }
}
