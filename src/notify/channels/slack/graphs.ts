// Adds a graph to a card that has been posted. No message waits for this, and whatever goes wrong costs only the graph.
import { SEVERITIES } from '../../../alerts/severity.js';
import { sleep } from '../../../base/clock.js';
import { messageOf } from '../../../base/text.js';
import { graphSubject } from '../../../incidents/graph-subject.js';
import type { Service } from '../../../incidents/service.js';
import { type Content, priorityOf } from '../../../store/message.js';
import { dueMessages } from '../../../store/queries/deliveries.js';
import { lockIncident } from '../../../store/queries/incidents.js';
import { findCard, setCardContent, touchCard } from '../../../store/queries/outbox.js';
import type { Message } from '../../../store/tables.js';
import type { SlackApi } from './api.js';
import { Pacer } from './pacer.js';
import { EDIT_LANE, POST_LANE } from './stored.js';

type CardGraph = NonNullable<Content['graph']>;

/** Slack refuses to show an image until it has processed it, which takes a second or so. */
const WAITS_MS = [1000, 2000, 5000];
/** Each graph costs an edit, of which Slack allows 50 a minute. */
const [BETWEEN_GRAPHS_MS, GRAPHS_AT_ONCE] = [6000, 3];
const MOST_IN_HAND = 6;
/** With this many messages waiting in a lane, or runs in the queue, it is a storm. */
const [STORM_MESSAGES, STORM_RUNS] = [10, 100];
const LAST = priorityOf('reply', SEVERITIES.length - 1);
const BETWEEN_WARNINGS_MS = 600_000;

export class CardGraphs {
  private readonly pacer: Pacer;
  private readonly inHand = new Set<Promise<void>>();
  private readonly warnedAt = new Map<string, number>();

  constructor(
    private readonly service: Service,
    private readonly api: SlackApi,
    private readonly signal: AbortSignal,
  ) {
    this.pacer = new Pacer(service.clock, BETWEEN_GRAPHS_MS, GRAPHS_AT_ONCE);
  }

  add(incident: string): void {
    if (this.service.config.sources.prometheus.length > 0) this.inBackground(() => this.draw(incident));
  }

  /** An edit that held the image has failed. The card goes on with the text, and the image is offered again later. */
  async withdraw(card: Message): Promise<void> {
    const { graph } = card.content;
    if (!graph) return;
    await this.store(card, { text: graph.text });
    this.inBackground(() => this.offer(card, { ...graph, refusals: (graph.refusals ?? 0) + 1 }));
  }

  async idle(): Promise<void> {
    await Promise.all(this.inHand);
  }

  private inBackground(work: () => Promise<void>): void {
    if (this.inHand.size >= MOST_IN_HAND) return;
    const done = work()
      .catch((error: unknown) => this.warn('a card gets no graph', error))
      .finally(() => this.inHand.delete(done));
    this.inHand.add(done);
  }

  private async draw(incident: string): Promise<void> {
    const { service, api, signal } = this;
    const card = (await graphSubject(service, incident)) && (await findCard(service.store, incident));
    if (!card) return;
    await this.pacer.take(card.priority, signal);
    await this.giveWayToStorm(card);
    const { graphOf, describeGraph, drawGraph, toPng } = await import('../../../incidents/graph.js');
    const graph = await graphOf(service, incident, signal);
    if (!graph) return;
    await this.giveWayToStorm(card);
    const text = describeGraph(graph);
    const upload = async (): Promise<string> => {
      if (api.scopes?.includes('files:write') === false) throw new Error('the Slack app lacks the scope files:write');
      return api.upload('graph.png', await toPng(drawGraph(graph), signal), signal);
    };
    const image = await upload().catch((error: unknown) => this.warn('a card gets its graph as text', error));
    await this.offer(card, image ? { text, image } : { text });
  }

  private async offer(card: Message, graph: CardGraph): Promise<void> {
    const wait = graph.image ? WAITS_MS[graph.refusals ?? 0] : 0;
    if (wait === undefined) return;
    if (wait > 0) await sleep(this.service.clock, wait, this.signal);
    await this.giveWayToStorm(card);
    await this.store(card, graph);
  }

  private async store({ incident_id: incident }: Message, graph: CardGraph): Promise<void> {
    const { store, clock } = this.service;
    await store.write(async (tx) => {
      const card = (await lockIncident(tx, { id: incident })) && (await findCard(tx, incident));
      if (!card) return;
      await setCardContent(tx, { incident, content: { ...card.content, graph } });
      await touchCard(tx, { incident, due: clock.now(), priority: LAST });
    });
  }

  /** Throws in a storm, and at a shutdown. */
  private async giveWayToStorm({ destination }: Message): Promise<void> {
    this.signal.throwIfAborted();
    const { store, backlog } = this.service;
    if (backlog.size >= STORM_RUNS) throw new Error('runs are backed up');
    for (const lane of [POST_LANE + destination, EDIT_LANE]) {
      const waiting = await dueMessages(store, { lane, by: Number.MAX_SAFE_INTEGER, limit: STORM_MESSAGES });
      if (waiting.length === STORM_MESSAGES) throw new Error('messages are backed up');
    }
  }

  private warn(what: string, error: unknown): undefined {
    const { clock, log } = this.service;
    if (this.signal.aborted || clock.monotonic() - (this.warnedAt.get(what) ?? -Infinity) < BETWEEN_WARNINGS_MS) return;
    this.warnedAt.set(what, clock.monotonic());
    log.warn(what, { error: messageOf(error) });
  }
}
