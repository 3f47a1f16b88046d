// Turns an incident's events into outbox rows, inside the transaction that caused them.
import { CRITICAL, severityRank } from '../alerts/severity.js';
import { duration, maskLines } from '../base/lines.js';
import { priorityOf } from '../store/message.js';
import { titledFor } from '../incidents/runs/run-headline.js';
import type { ApprovalChanged, IncidentEvent, Notifier } from '../incidents/events.js';
import type { Pipelines, Service } from '../incidents/service.js';
import type { Pipeline } from '../pipeline/types.js';
import { pendingOfIncident } from '../store/queries/approvals.js';
import { reviseApproval } from '../store/queries/outbox.js';
import { findRun } from '../store/queries/runs.js';
import type { Tx } from '../store/store.js';
import type { Approval, Incident, Message } from '../store/tables.js';
import type { Channels } from './channel.js';
import { answerLines } from './text/answers.js';
import { authoredParts, type Composed, composeEnding, entriesFor } from './text/compose.js';
import { endingLines, allCallsFailed } from './text/endings.js';
import * as text from './text/incidents.js';
import { listeningUrl } from './text/links.js';
import { NoticeSender } from './outbox/notice-sender.js';
import * as notices from './text/notices.js';
import { showMark } from './outbox/show-mark.js';
import { OutboxWriter } from './outbox/writer.js';
import { isFirstBudgetReminder, isFirstPausedSchedule, isRepeatedDenial } from './repeated-denial.js';
import { type Occasion, occasionOf } from './outages/calls.js';
import { joinedOutageLines } from './text/outages.js';
import { relatedOf } from '../incidents/outages/related.js';
import { findEntry, readsRelated } from './text/entries.js';
import { wasCalledOff } from '../engine/passed.js';

/** These change what the other cards and the requests of an outage say of the incident. */
const LISTED: IncidentEvent['kind'][] = [
  'opened',
  'joined',
  'reopened',
  'unreported',
  'closed',
  'run_ended',
  'approval_requested',
];
const ALREADY_CALLED = 'People were already called about this limit, so nobody is mentioned or paged again.';
const PAUSE_TOLD = 'People were just called about another paused schedule, so nobody is mentioned or paged again.';
const STILL_FAILING = 'This check has not passed since it was reported, so nobody is mentioned or paged again.';

export interface NotifierDeps extends Pick<Service, 'config' | 'clock' | 'log' | 'masker'> {
  pipelines: Pipelines & { all(): Pipeline[] };
  channels: Channels;
  /** `tocsin test` has none. */
  pauses?: Service['pauses'];
}

export class OutboxNotifier implements Notifier {
  /** Called after each commit that left something to deliver. */
  onWritten = (): void => undefined;
  readonly channels: Channels;
  private readonly sender: NoticeSender;

  constructor(private readonly deps: NotifierDeps) {
    this.channels = deps.channels;
    this.sender = new NoticeSender(deps);
  }

  /** With `server.port: 0`, the port in `run_url` is known only once the server listens. */
  listeningOn(port: number): void {
    this.sender.address = listeningUrl({ ...this.deps.config.server, port });
  }

  async emit(tx: Tx, incident: Readonly<Incident>, event: IncidentEvent): Promise<boolean> {
    const occasion = occasionOf(event);
    const writer = this.writer(tx, incident, occasion);
    await this.write(writer, event);
    if (incident.audience.outage && LISTED.includes(event.kind)) await writer.updateOutage();
    // So `escalate_critical_after_seconds` goes on counting.
    if (writer.restsOnAnsweredCall && occasion === 'usual') return false;
    if (!writer.calledPeople || writer.incident.rank > incident.rank) return false;
    const id =
      event.kind === 'run_ended' ? event.result.id : event.kind === 'approval_requested' && event.approval.run_id;
    // A run from before a rise in severity was about the lesser alert, so it does not count as a call about this one.
    return !id || ((await findRun(tx, { id }))?.rank ?? incident.rank) <= incident.rank;
  }

  private async write(writer: OutboxWriter, event: IncidentEvent): Promise<void> {
    const { incident, now } = writer;
    const { sender } = this;
    switch (event.kind) {
      case 'changed':
        await writer.updateCard('reply');
        return;
      case 'opened':
        return this.opened(writer);
      case 'joined':
      case 'reopened':
        await writer.builtIn(event.kind, text.arrivalLines(incident, event));
        if (event.isAnew) await this.pageAgain(writer);
        return;
      case 'unmatched':
        return writer.send(await this.unmatched(writer));
      case 'still_firing':
        return writer.builtIn(event.kind, text.stillFiringLines(incident, now));
      case 'unreported':
        return writer.builtIn(event.kind, text.unreportedLines(incident));
      case 'acted':
        if (event.did === 'acknowledged')
          return sender.sendForOpenPages(writer, notices.acknowledgedNotice(event), event.isTold);
        return writer.builtIn(event.kind, text.actedLines(event));
      case 'answered':
        return writer.builtIn('answer', answerLines(event.said, event.answer));
      case 'closed':
        return sender.sendForOpenPages(writer, notices.closedNotice(incident, now));
      case 'flapping': {
        const { max_runs_per_day: runs, reopen_window_seconds } = this.deps.config.incidents;
        if (incident.source === 'schedule') {
          const wait = `It stays open until it has not failed for ${duration(reopen_window_seconds * 1000)}.`;
          return writer.builtIn('note', [[`This check is flapping, with over ${runs} incidents in a day. ${wait}`]]);
        }
        const reason = `It is flapping: it has had ${runs} runs in a day, and gets no more today.`;
        return sender.escalate(writer, (about) => notices.escalationNotice(about, reason));
      }
      case 'unattended':
        return sender.escalate(writer, (about) => notices.escalationNotice(about, text.unattendedReason(about, now)));
      case 'untriaged':
        if (await isFirstBudgetReminder(writer))
          await sender.escalate(writer, (about) => notices.untriagedNotice(about, now));
        return;
      case 'critical_unattended': {
        const { mention } = this.deps.config.slack;
        return sender.escalate(writer, (about) => notices.criticalNotice(about, now, event, mention), CRITICAL);
      }
      case 'call_silenced':
        return sender.send(writer, notices.escalationNotice(incident, text.CALL_SILENCED));
      case 'schedule_paused': {
        const notice = notices.escalationNotice(incident, text.pausedScheduleReason(now - event.dueAt));
        if (await isFirstPausedSchedule(writer)) return sender.send(writer, notice);
        return writer.builtIn('ending', [...notice.lines, [PAUSE_TOLD]]);
      }
      case 'run_ended':
        return this.runEnded(writer, event);
      case 'marked':
        return showMark(writer, event.verdict);
      case 'approval_requested':
        return writer.send(await this.approvalRequest(writer, event.approval), { approval: event.approval.id });
      case 'approval_changed':
        return this.approvalChanged(writer, event);
    }
  }

  /** The chat channel has not taken this message in time. */
  async undelivered(tx: Tx, incident: Readonly<Incident>, message: Message, cause: string | null): Promise<void> {
    const writer = this.writer(tx, incident);
    const waited = duration(writer.now - message.created_at);
    const reason = `${this.channels.chat.title} has not taken this ${message.kind} for ${waited}`;
    await this.sender.send(
      writer,
      notices.undeliveredNotice([[cause ? `${reason} (${cause}):` : `${reason}:`], ...message.content.lines]),
    );
  }

  writer(tx: Tx, incident: Readonly<Incident>, occasion: Occasion = 'usual'): OutboxWriter {
    return new OutboxWriter(this.deps, this.onWritten, tx, incident, occasion);
  }

  private async opened(writer: OutboxWriter): Promise<void> {
    const messages = await this.unmatched(writer);
    // The card is the built-in text of `unmatched`, so the entry's first chat message is shown in the card.
    const inCard = messages.find(({ channel }) => channel === 'chat');
    if (!(await writer.updateCard('card', inCard?.lines))) {
      const lines = inCard?.lines ?? maskLines(text.openedLines(writer.incident), this.deps.masker.text);
      await writer.toLog(inCard?.kind ?? 'card', lines);
    } else if (writer.sharesCard) {
      await writer.builtIn('joined', joinedOutageLines(writer.incident));
      // A shared card has no room for what a template wrote.
      if (inCard && authoredParts(inCard.lines).length > 0) await writer.send([inCard]);
    }
    await writer.send(messages.filter((message) => message !== inCard));
  }

  private async runEnded(writer: OutboxWriter, event: Extract<IncidentEvent, { kind: 'run_ended' }>): Promise<void> {
    const { incident } = writer;
    const { result, report, pipeline } = event;
    // The thread already says that it resolved, or who cancelled it.
    if (wasCalledOff(event)) {
      await writer.updateCard('card');
      return;
    }
    if (allCallsFailed(result)) await writer.updateCard('escalation');
    const { title } = titledFor(incident, event.run).headline;
    if (event.isRepeat) return writer.builtIn('ending', [...endingLines(title, result, report), [STILL_FAILING]]);
    if (await isRepeatedDenial(writer, event, this.deps.config.budget.daily_cost)) {
      await writer.updateCard('escalation');
      return writer.builtIn('ending', [...endingLines(title, result, report), [ALREADY_CALLED]]);
    }
    const ending = { result, report, title, links: this.sender.links(incident, result.id) };
    const spec = entriesFor(ending);
    const [lead] = (await this.sender.unheldAlerts(writer)) ?? [];
    const began = severityRank(event.run.headline?.severity ?? undefined);
    if (lead) writer.incident = { ...incident, rank: Math.min(lead.rank, began) };
    const settings = { ...(await this.sender.settings(writer, spec.kind)), ...(pipeline && { pipeline }) };
    const isRead =
      incident.audience.outage &&
      readsRelated(findEntry(spec, settings).items) &&
      !('related' in (pipeline?.vars ?? {}));
    const related = isRead ? await relatedOf(this.deps, writer.tx, incident) : undefined;
    await writer.send(composeEnding({ ...ending, related }, settings), { run: result.id });
  }

  private async unmatched(writer: OutboxWriter): Promise<Composed[]> {
    const { incident } = writer;
    const isTold = incident.pipeline === null && incident.no_run !== 'paused';
    return isTold ? this.sender.compose(writer, notices.unmatchedNotice(incident)) : [];
  }

  private async approvalRequest(writer: OutboxWriter, approval: Approval): Promise<Composed[]> {
    return this.sender.compose(writer, notices.approvalNotice(await titledForRun(writer, approval), approval));
  }

  /** The page that was open has been closed or acknowledged, so what still needs a person goes under the new key. */
  private async pageAgain(writer: OutboxWriter): Promise<void> {
    const { tx, incident } = writer;
    const [waiting] = await pendingOfIncident(tx, incident);
    const asked = waiting ? await this.approvalRequest(writer, waiting) : [];
    const messages = [...(await this.unmatched(writer)), ...asked];
    await writer.send(messages.filter(({ channel }) => channel !== 'chat'));
  }

  private async approvalChanged(writer: OutboxWriter, { approval, headline }: ApprovalChanged): Promise<void> {
    const { tx, incident, now } = writer;
    const titled = await titledForRun({ tx, incident: { ...incident, headline } }, approval);
    const lines = maskLines(text.approvalLines(titled, approval), this.deps.masker.text);
    const pending = approval.status === 'pending';
    const mention = pending ? incident.audience.mention : [];
    const content = { channel: this.channels.chat.name, lines, broadcast: pending, mention };
    // Once settled it needs nobody, and must not hold up a request that still waits for a person.
    const priority = priorityOf(pending ? 'approval' : 'reply', incident.rank);
    const revised = { incident_id: incident.id, subject: approval.id, content, priority, now };
    if (!(await writer.updateCard('card')) || (await reviseApproval(tx, revised)) === 0)
      await writer.toLog('acted', lines);
  }
}

async function titledForRun({ tx, incident }: { tx: Tx; incident: Incident }, { run_id }: Approval): Promise<Incident> {
  return titledFor(incident, await findRun(tx, { id: run_id }));
}
