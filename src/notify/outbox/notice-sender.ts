// Renders a notice with its `notifications` entry and the incident's variables, and hands the messages to the outbox.
import { isDeepStrictEqual } from 'node:util';
import { pageKey } from '../../incidents/attention.js';
import { leadFirst } from '../../incidents/lead-alert.js';
import { sortByPauses } from '../../incidents/maintenance/pauses.js';
import { headlineOf } from '../../incidents/new-incident.js';
import { relatedOf } from '../../incidents/outages/related.js';
import type { Pipeline } from '../../pipeline/types.js';
import { followsPage } from '../../store/message.js';
import { presentAlerts } from '../../store/queries/incidents.js';
import { findRun } from '../../store/queries/runs.js';
import type { Db } from '../../store/store.js';
import type { Incident, StoredAlert } from '../../store/tables.js';
import type { NotifierDeps } from '../notifier.js';
import { compose, type Composed } from '../text/compose.js';
import { findEntry, type NotificationSettings, readsRelated, settingsOf } from '../text/entries.js';
import { incidentVariables } from '../text/variables.js';
import { listeningUrl, type TemplateLinks, templateLinks } from '../text/links.js';
import type { Notice } from '../text/notices.js';
import { openPageKeys } from './open-pages.js';
import type { OutboxWriter } from './writer.js';
import type { MessageKind } from '../../store/message.js';

interface Page {
  key: string;
  /** It began before any switch to shadow mode, and would ring on unless the pager is told. */
  wasLive: boolean;
}

export class NoticeSender {
  /** Where links lead without `server.public_url`. */
  address: string;

  constructor(private readonly deps: NotifierDeps) {
    this.address = listeningUrl(deps.config.server);
  }

  async send(writer: OutboxWriter, notice: Notice): Promise<void> {
    await writer.send(await this.compose(writer, notice));
  }

  /** An escalation that no run caused is headed by an alert that no pause holds, if one is of `rank` or above. */
  async escalate(writer: OutboxWriter, noticeFor: (incident: Incident) => Notice, rank = Infinity): Promise<void> {
    const [lead] = (await this.unheldAlerts(writer)) ?? [];
    if (lead && lead.rank <= rank) writer.incident = { ...writer.incident, ...headlineOf(lead.alert) };
    await this.send(writer, noticeFor(writer.incident));
  }

  /**
   * Sends each webhook for every page that is open. One that reads no `page_key` comes out the same, and goes once.
   * `isTold` leaves out the chat message.
   */
  async sendForOpenPages(writer: OutboxWriter, notice: Notice, isTold = false): Promise<void> {
    const shared = await writer.sharedPage();
    const open = await openPageKeys(writer.tx, writer.incident, shared?.key);
    const keys = open.length > 0 ? open : [shared?.key ?? pageKey(writer.incident)];
    const wasLive = open.length > 0 || shared !== undefined;
    const unkeyed = shared ? await this.compose(writer, notice, { key: 'no page', wasLive }) : [];
    const sent: Composed[] = [];
    const isAmong = (others: Composed[], { request }: Composed): boolean =>
      others.some((each) => isDeepStrictEqual(each.request, request));
    for (const [index, key] of keys.entries()) {
      const messages = await this.compose(writer, notice, { key, wasLive });
      // Other incidents of the outage may still need that page.
      const held = shared ? messages.filter((message) => message.request && !isAmong(unkeyed, message)) : [];
      await shared?.end(
        notice.kind,
        key,
        held.map((message) => writer.webhookRow(message)),
      );
      sent.push(...messages.filter((message) => !held.includes(message) && (index === 0 || !isAmong(sent, message))));
    }
    if (isTold) await writer.updateCard('card');
    await writer.send(sent.filter(({ channel }) => !isTold || channel !== 'chat'));
  }

  /** For messages that no run's ending caused. The alerts are read only if an entry may need them. */
  async compose(writer: OutboxWriter, { status, reason, ...spec }: Notice, page?: Page): Promise<Composed[]> {
    const unheld = ['approval', 'unmatched'].includes(spec.kind) ? await this.unheldAlerts(writer) : undefined;
    if (unheld?.[0]) writer.incident = { ...writer.incident, rank: unheld[0].rank };
    const { tx, incident } = writer;
    const settings = await this.settings(writer, spec.kind);
    // The entry that closes a page must be found even though its pipeline has been removed.
    if (followsPage(spec.kind)) settings.pipeline ??= await this.lastVersion(tx, incident);
    if (page) settings.paging.page_key = page.key;
    if (page?.wasLive) settings.shadow = false;
    const { items } = findEntry(spec, settings);
    const related = readsRelated(items) ? await relatedOf(settings, tx, incident) : [];
    const known = items.length > 0 && (await incidentVariables(tx, incident, settings.pipeline, related, unheld));
    const variables = { ...known, status, reason, ...this.links(incident, incident.run_id) };
    return compose({ ...spec, variables: () => variables }, settings);
  }

  async settings(writer: OutboxWriter, kind: MessageKind): Promise<NotificationSettings> {
    const { incident } = writer;
    const { pipelines, config, masker } = this.deps;
    const pipeline = pipelines.named(incident.pipeline ?? '') ?? null;
    const settings = settingsOf(incident, config, { pipeline, pipelines: () => pipelines.all(), masker });
    if (incident.audience.outage) settings.paging.page_key = await writer.pageKeyFor(kind);
    return settings;
  }

  /** Where a pause covers some of the alerts, the others, lead first. A held alert must not make a page urgent. */
  async unheldAlerts({ tx, incident, now }: OutboxWriter): Promise<StoredAlert[] | undefined> {
    const pauses = this.deps.pauses?.of(incident.pipeline, now) ?? [];
    const all = pauses.length > 0 ? await presentAlerts(tx, incident.id) : [];
    const { free } = await sortByPauses(pauses, all);
    return free.length > 0 && free.length < all.length ? leadFirst(incident, free) : undefined;
  }

  private async lastVersion(db: Db, { run_id }: Incident): Promise<Pipeline | null> {
    const run = run_id === null ? undefined : await findRun(db, { id: run_id });
    const version = run ? await this.deps.pipelines.forRun(db, run) : null;
    return version === 'later' ? null : version;
  }

  links(incident: Readonly<Incident>, run: string | null): TemplateLinks {
    return templateLinks(this.deps.config.server.public_url ?? this.address, incident.id, run);
  }
}
