// What an incident shares with the rest of its outage at a pager: a `page_key`, and the webhooks that end its page.
import { keyOf } from '../../base/hash.js';
import { isRecord } from '../../base/values.js';
import { pageKey } from '../../incidents/attention.js';
import { callRank } from '../../incidents/outages/answered.js';
import { teamOf } from '../../incidents/outages/membership.js';
import type { Pipeline } from '../../pipeline/types.js';
import { type MessageKind, needsPerson } from '../../store/message.js';
import { MEMBER_STATES, type Outage, type Page } from '../../store/outage-tables.js';
import {
  holdWebhook,
  mostUrgentOfOutage,
  pagesUnder,
  savePage,
  takeHeldWebhooks,
  updateOutage,
} from '../../store/queries/outages.js';
import { appendMessage, type NewMessage } from '../../store/queries/outbox.js';
import type { Tx } from '../../store/store.js';
import type { Incident } from '../../store/tables.js';
import type { Cover } from './calls.js';

const LAST_TO_CLOSE = 'closed';
const MOST_READ = 100;

function isPage(kind: MessageKind): boolean {
  return needsPerson(kind) || kind === 'unmatched' || kind === 'undelivered';
}

export class SharedPage {
  private readonly mine: Pick<Page, 'pager' | 'team'>;

  constructor(
    private readonly tx: Tx,
    private readonly incident: Incident,
    /** Locked, and kept as it is stored. */
    private readonly outage: Outage,
    pipeline: Pipeline | undefined,
    private readonly now: number,
  ) {
    const hasOwnPager = [...(pipeline?.notifications.values() ?? [])]
      .flat()
      .some(({ channel }) => channel === 'webhook');
    this.mine = { pager: hasOwnPager ? (incident.pipeline ?? '') : '', team: teamOf(incident) };
  }

  get key(): string {
    return pageKey(this.outage);
  }

  /** A pager does not ring twice for one key, so a message that must ring gets the next. */
  async keyFor(kind: MessageKind, cover: Cover | null): Promise<string> {
    const { outage, incident, now } = this;
    const pages = outage.size > 1 && isPage(kind) && kind !== 'undelivered' ? await this.pages(this.key) : [];
    const here = pages.filter(({ pager }) => pager === this.mine.pager);
    const outranks = (earlier: Page[]): boolean =>
      earlier.length > 0 && earlier.every(({ rank }) => callRank(incident) < rank);
    const isOld = pages.some(({ paged_at }) => !cover || Math.abs(now - paged_at) > cover.ms);
    const isAnswered = here.some(({ acknowledged }) => acknowledged);
    const needsOwnAnswer = cover?.untilAnswered || !here.some(this.isMine);
    const mustRing = isOld || outranks(pages) || outranks(here) || (isAnswered && needsOwnAnswer);
    return mustRing ? pageKey({ ...outage, page_round: outage.page_round + 1 }) : this.key;
  }

  /** The outage moves on to the next key only once something is really sent under it. True if that page has been acknowledged. */
  async noteSent(kind: MessageKind, page_key: string): Promise<boolean> {
    const { tx, outage, incident } = this;
    if (!isPage(kind)) return false;
    if (page_key !== this.key) await updateOutage(tx, outage.id, { page_round: ++outage.page_round });
    const earlier = (await this.pages(page_key)).find(this.isMine);
    if (earlier && earlier.rank <= callRank(incident)) return outage.size > 1 && earlier.acknowledged === 1;
    await savePage(tx, {
      outage_id: outage.id,
      page_key,
      ...this.mine,
      rank: callRank(incident),
      paged_at: this.now,
      acknowledged: 0,
    });
    return false;
  }

  /**
   * Takes the `acknowledged` or `resolved` webhooks that use this key. A resolve waits for the outage's last incident, and an
   * acknowledgement for each team that has paged the same pager.
   */
  async end(kind: MessageKind, page_key: string, messages: NewMessage[]): Promise<void> {
    const { tx, outage, now } = this;
    const waits_for = kind === 'resolved' ? LAST_TO_CLOSE : keyOf([page_key, this.mine.pager]);
    const isDue = kind === 'resolved' ? outage.open_count === 0 : await this.acknowledge(page_key);
    if (isDue === null) return;
    for (const message of messages)
      await holdWebhook(tx, { outage_id: outage.id, waits_for, key: gistOf(message), message });
    if (!isDue) return;
    for (const { message } of await takeHeldWebhooks(tx, { outage: outage.id, waits_for }))
      await appendMessage(tx, { ...message, created_at: now, due_at: now });
  }

  /** Whether the page is now acknowledged by all. Null if this acknowledgement says nothing new of it. */
  private async acknowledge(page_key: string): Promise<boolean | null> {
    const pages = await this.pages(page_key);
    const own = pages.find(this.isMine);
    const isAlone = pages.length === 0 || this.outage.size === 1;
    if (!own || own.acknowledged) return isAlone || null;
    const urgent = await mostUrgentOfOutage(this.tx, { id: this.outage.id, limit: MOST_READ });
    const waiting = urgent.filter(({ state }) => state === MEMBER_STATES.unacknowledged);
    if (waiting.some(({ team, rank }) => team === own.team && rank < this.incident.rank)) return null;
    await savePage(this.tx, { ...own, acknowledged: 1 });
    const waits = (page: Page): boolean =>
      waiting.length === MOST_READ || waiting.some(({ team }) => team === page.team);
    return !pages.some((page) => page !== own && page.pager === own.pager && !page.acknowledged && waits(page));
  }

  private pages(page_key: string): Promise<Page[]> {
    return pagesUnder(this.tx, { outage: this.outage.id, page_key });
  }

  private readonly isMine = ({ pager, team }: Page): boolean => pager === this.mine.pager && team === this.mine.team;
}

/** The built-in body tells of one incident, but two that differ only in that end the same page. */
function gistOf({ content: { request, page_key } }: NewMessage): string {
  const sent = request?.value;
  const isBuiltIn = isRecord(sent) && isRecord(sent.json) && 'incident_url' in sent.json && 'run_id' in sent.json;
  return keyOf([page_key, isBuiltIn ? { ...sent, json: null } : sent]);
}
