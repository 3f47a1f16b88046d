// Decides where each composed message goes, and stores it there.
import { CRITICAL } from '../../alerts/severity.js';
import { type Line, maskLines, plainText } from '../../base/lines.js';
import {
  type Content,
  followsPage,
  type MessageKind,
  needsPerson,
  priorityOf,
  type Urgency,
} from '../../store/message.js';
import { appendMessage, insertCard, type NewMessage, touchCard } from '../../store/queries/outbox.js';
import type { Tx } from '../../store/store.js';
import type { Incident } from '../../store/tables.js';
import type { Channel } from '../channel.js';
import type { NotifierDeps } from '../notifier.js';
import type { Composed } from '../text/compose.js';
import { openedLines, titleOf } from '../text/incidents.js';
import { lastResort } from '../text/notices.js';
import { callsSomeone, mentionFor, opensThread, urgencyOf } from './audience.js';
import { pageKey } from '../../incidents/attention.js';
import type { Outage } from '../../store/outage-tables.js';
import { lockOutage } from '../../store/queries/outages.js';
import { coverFor, type Occasion } from '../outages/calls.js';
import { SharedPage } from '../outages/shared-page.js';
import { type Reply, SharedThread } from '../outages/shared-thread.js';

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
  /** Its call was left to an earlier one of the outage, which people answered without knowing of this. */
  restsOnAnsweredCall = false;
  /** The card that was updated is that of another incident of its outage. */
  sharesCard = false;
  private outage: Promise<Outage | undefined> | undefined;
  private sharedChannel: string | undefined;
  /** Null until the card has been looked for. */
  private hasCard: boolean | null;

  constructor(
    private readonly deps: NotifierDeps,
    /** Tells the dispatcher that something waits. */
    private readonly wake: () => void,
    readonly tx: Tx,
    /** A call about the alerts beside a paused one takes their rank here, so that it covers no more severe call. */
    public incident: Readonly<Incident>,
    private readonly occasion: Occasion,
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
    const thread = incident.audience.outage ? await this.sharedThread() : undefined;
    const card = thread ? await thread.card(opensThread(incident, urgency)) : incident.id;
    const exists = (await touchCard(tx, { incident: card, due, priority })) > 0;
    this.sharesCard = exists && card !== incident.id;
    if (this.sharesCard) this.sharedChannel = thread?.channel;
    if (!exists) {
      if (!opensThread(incident, urgency)) return false;
      if (card !== incident.id) await thread?.replaceCard(card);
      const shown = lines ?? maskLines(openedLines(incident), this.deps.masker.text);
      // An `unmatched` template may name people, whom the outage's other incidents then need not.
      if (lines) await thread?.once('unmatched', { lines, mention: [], broadcast: false }, this.now, null);
      await insertCard(tx, this.chatRow('card', 'card', { lines: shown }));
    }
    tx.afterCommit(this.wake);
    return (this.hasCard = true);
  }

  /** Brings up to date what the rest of its outage says of the incident. */
  async updateOutage(): Promise<void> {
    if (this.deps.channels.chat.isConfigured)
      await (await this.sharedThread())?.updateLists(this.now + PROGRESS_DELAY_MS);
  }

  async pageKeyFor(kind: MessageKind): Promise<string> {
    const shared = await this.sharedPage();
    return shared?.keyFor(kind, coverFor(this.deps.config, kind, this.occasion)) ?? pageKey(this.incident);
  }

  async sharedPage(): Promise<SharedPage | undefined> {
    const { tx, incident, now } = this;
    const outage = await this.lockedOutage();
    return outage && new SharedPage(tx, incident, outage, this.deps.pipelines.named(incident.pipeline ?? ''), now);
  }

  /** For a webhook that could be rendered. */
  webhookRow({ kind, lines, request, page_key }: Composed): NewMessage {
    const { webhook } = this.deps.channels;
    const row = this.row(kind, { channel: webhook.name, lines, page_key, ...(request && { request }) });
    const subject = this.incident.audience.outage && !followsPage(kind) ? page_key : null;
    return this.queued(webhook, kind === 'resolved' || kind === 'ending' ? 'reply' : 'escalation', { ...row, subject });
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

  private async reply(
    message: Pick<Composed, 'kind' | 'lines' | 'mention'>,
    about: About,
    occasion: Occasion = this.occasion,
  ): Promise<void> {
    const { kind, lines } = message;
    const urgent = needsPerson(kind);
    const urgency = urgencyOf(kind);
    if (!(await this.updateCard(urgency))) return this.toLog(kind, lines);
    const thread = await this.sharedThread();
    const whole = {
      lines: thread ? [...lines, ...thread.stillOpen(kind)] : lines,
      broadcast: urgent || kind === 'abort',
      mention: mentionFor(message, this.incident),
    };
    const { isAnswered = false, ...reply }: Reply = thread
      ? await thread.once(kind, whole, this.now, coverFor(this.deps.config, kind, occasion))
      : whole;
    this.restsOnAnsweredCall ||= isAnswered;
    // A plain reply may be merged with others, so it cannot be edited to show a mark. A shared card has no room for marks.
    const run_id = reply.broadcast || thread ? about.run : undefined;
    const subject = kind === 'approval' ? (about.approval ?? null) : null;
    const row = this.chatRow(kind, reply.broadcast ? urgency : 'reply', { ...reply, run_id });
    await appendMessage(this.tx, {
      ...row,
      subject,
      alarm_at: urgent && reply.broadcast ? this.now + UNDELIVERED_AFTER_MS : null,
    });
  }

  private async webhook(message: Composed, problem: string): Promise<void> {
    const { kind, lines, request, page_key } = message;
    if (!request) {
      const { name } = this.deps.channels.webhook;
      const failed = { status: 'failed', delivered_at: null, problem: { error: problem }, destination: name } as const;
      await appendMessage(this.tx, { ...this.row(kind, { channel: name, lines, page_key }), ...failed });
      return this.webhookFailed(kind, problem);
    }
    if (await (await this.sharedPage())?.noteSent(kind, page_key)) this.restsOnAnsweredCall = true;
    const alarm_at = needsPerson(kind) || kind === 'unmatched' ? this.now + UNDELIVERED_AFTER_MS : null;
    await appendMessage(this.tx, { ...this.webhookRow(message), alarm_at });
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
    // It is said once, so it cannot rest on a call of the outage that is old or has been dealt with.
    return this.reply({ kind: 'failure', lines: maskLines(lines, this.deps.masker.text), mention }, {}, 'unattended');
  }

  private async sharedThread(): Promise<SharedThread | undefined> {
    const outage = await this.lockedOutage();
    return outage && new SharedThread(this.tx, this.incident, outage);
  }

  /** Before its card too, so that two of its incidents cannot deadlock. */
  private lockedOutage(): Promise<Outage | undefined> | undefined {
    const { outage: id } = this.incident.audience;
    return id === undefined ? undefined : (this.outage ??= lockOutage(this.tx, { id }));
  }

  private chatRow(kind: MessageKind, urgency: Urgency, content: Omit<Content, 'channel'>): NewMessage {
    const { chat } = this.deps.channels;
    const shadow = this.incident.audience.mode === 'shadow' && { mention: [], shadow: true };
    return this.queued(chat, urgency, this.row(kind, { channel: chat.name, ...content, ...shadow }));
  }

  private queued(channel: Channel, urgency: Urgency, row: NewMessage): NewMessage {
    const { rank, audience: own } = this.incident;
    const audience = this.sharedChannel ? { ...own, channel: this.sharedChannel } : own;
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
