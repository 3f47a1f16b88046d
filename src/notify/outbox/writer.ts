// Decides where each composed message goes, and stores it there.
import { CRITICAL } from '../../alerts/severity.js';
import { type Line, maskLines, plainText } from '../../base/lines.js';
import { type Content, type MessageKind, needsPerson, priorityOf, type Urgency } from '../../store/message.js';
import { appendMessage, insertCard, type NewMessage, touchCard } from '../../store/queries/outbox.js';
import type { Tx } from '../../store/store.js';
import type { Incident } from '../../store/tables.js';
import type { Channel } from '../channel.js';
import type { NotifierDeps } from '../notifier.js';
import type { Composed } from '../text/compose.js';
import { openedLines, titleOf } from '../text/incidents.js';
import { lastResort } from '../text/notices.js';
import { callsSomeone, mentionFor, opensThread, urgencyOf } from './audience.js';

const UNDELIVERED_AFTER_MS = 300_000;
/** A run's steps often end in quick succession, and one edit can show them all. */
const PROGRESS_DELAY_MS = 1000;

/** The id of the request that messages ask for, or of the run whose ending they tell. */
interface About {
  approval?: string;
  run?: string;
}

/** Writes the messages of one event. */
export class OutboxWriter {
  /** It has written a message that pages or names somebody. */
  calledPeople = false;
  readonly now: number;
  /** Null until the card has been looked for. */
  private hasCard: boolean | null;

  constructor(
    private readonly deps: NotifierDeps,
    /** Tells the dispatcher that something waits. */
    private readonly wake: () => void,
    readonly tx: Tx,
    readonly incident: Readonly<Incident>,
  ) {
    this.now = deps.clock.now();
    this.hasCard = deps.channels.chat.isConfigured ? null : false;
  }

  /** Brings the card up to date, and makes it if it is due. False when this incident's messages go to the log. */
  async updateCard(urgency: Urgency, lines?: Line[]): Promise<boolean> {
    if (this.hasCard !== null) return this.hasCard;
    const { incident, tx } = this;
    const priority = priorityOf(urgency === 'reply' ? 'reply' : 'card', incident.rank);
    const due = this.now + (urgency === 'reply' ? PROGRESS_DELAY_MS : 0);
    if ((await touchCard(tx, { incident: incident.id, due, priority })) === 0) {
      if (!opensThread(incident, urgency)) return false;
      const shown = lines ?? maskLines(openedLines(incident), this.deps.masker.text);
      await insertCard(tx, this.chatRow('card', 'card', { lines: shown }));
    }
    tx.afterCommit(this.wake);
    return (this.hasCard = true);
  }

  /** A built-in message that no `notifications` entry can change. */
  builtIn(kind: MessageKind, lines: Line[]): Promise<void> {
    return this.reply({ kind, lines: maskLines(lines, this.deps.masker.text) }, {});
  }

  async send(messages: Composed[], about: About = {}): Promise<void> {
    for (const message of messages) {
      const { entry, kind, channel, lines, problem } = message;
      if (problem) {
        const fields = { incident: this.incident.id, entry, problem: this.deps.masker.text(problem) };
        this.tx.afterCommit(() => this.deps.log.warn('a notification could not be rendered', fields));
      }
      this.calledPeople ||= callsSomeone(message, this.incident, this.deps.channels.chat.isConfigured);
      if (channel === 'webhook') await this.webhook(message, this.deps.masker.text(problem ?? ''));
      // The chat channel is never told of its own failure.
      else if (channel === 'log' || kind === 'undelivered') await this.toLog(kind, lines);
      else await this.reply(message, about);
    }
  }

  /** To the log and the console. */
  async toLog(kind: MessageKind, lines: Line[]): Promise<void> {
    const level = kind === 'undelivered' ? 'error' : needsPerson(kind) || kind === 'unmatched' ? 'warn' : 'info';
    this.tx.afterCommit(() => this.deps.log[level](plainText(lines), { incident: this.incident.id, kind }));
    await appendMessage(this.tx, this.row(kind, { channel: 'log', lines }));
  }

  private async reply(message: Pick<Composed, 'kind' | 'lines' | 'mention'>, about: About): Promise<void> {
    const { kind, lines } = message;
    const urgent = needsPerson(kind);
    const urgency = urgencyOf(kind);
    if (!(await this.updateCard(urgency))) return this.toLog(kind, lines);
    const broadcast = urgent || kind === 'abort';
    const mention = mentionFor(message, this.incident);
    // A plain reply may be merged with others, so it cannot be edited to show a mark.
    const run_id = broadcast ? about.run : undefined;
    const subject = kind === 'approval' ? (about.approval ?? null) : null;
    const row = this.chatRow(kind, broadcast ? urgency : 'reply', { lines, broadcast, mention, run_id });
    await appendMessage(this.tx, { ...row, subject, alarm_at: urgent ? this.now + UNDELIVERED_AFTER_MS : null });
  }

  private async webhook({ kind, lines, request, page_key }: Composed, problem: string): Promise<void> {
    const { webhook } = this.deps.channels;
    const row = this.row(kind, { channel: webhook.name, lines, page_key, ...(request && { request }) });
    if (!request) {
      const failed = { status: 'failed', delivered_at: null, problem: { error: problem } } as const;
      await appendMessage(this.tx, { ...row, ...failed, destination: webhook.name });
      return this.webhookFailed(kind, problem);
    }
    const urgency = kind === 'resolved' || kind === 'ending' ? 'reply' : 'escalation';
    await appendMessage(this.tx, this.queued(webhook, urgency, row));
    this.tx.afterCommit(this.wake);
  }

  /** If the webhook was to call a person, its failure calls them in the chat channel. */
  webhookFailed(kind: MessageKind, error: string): Promise<void> {
    const title = titleOf(this.incident);
    const lines: Line[] = [
      [{ icon: 'warning' }, { bold: `A webhook was not delivered: ${title}` }],
      [`The ${kind} notification: ${error}`],
    ];
    if (kind === 'undelivered') return this.toLog(kind, lines);
    if (!needsPerson(kind) && kind !== 'unmatched') return this.builtIn('webhook_failed', lines);
    // The page counted as a call, so nothing else will bring anyone to a critical incident.
    const { rank, audience } = this.incident;
    const isAlone = rank === CRITICAL && audience.mention.length === 0;
    const mention = isAlone ? lastResort(this.deps.config.slack.mention) : audience.mention;
    return this.reply({ kind: 'failure', lines: maskLines(lines, this.deps.masker.text), mention }, {});
  }

  private chatRow(kind: MessageKind, urgency: Urgency, content: Omit<Content, 'channel'>): NewMessage {
    const { chat } = this.deps.channels;
    const shadow = this.incident.audience.mode === 'shadow' && { mention: [], shadow: true };
    return this.queued(chat, urgency, this.row(kind, { channel: chat.name, ...content, ...shadow }));
  }

  private queued(channel: Channel, urgency: Urgency, row: NewMessage): NewMessage {
    const { audience, rank } = this.incident;
    const pending = { status: 'pending', due_at: this.now, delivered_at: null } as const;
    return { ...row, ...pending, ...channel.addressOf(row.content, audience), priority: priorityOf(urgency, rank) };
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
