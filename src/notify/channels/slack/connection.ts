// One connection to Slack: it sends the lanes' messages and receives clicks.
import { setMaxListeners } from 'node:events';
import type { NextFunction, Request, RequestHandler, Response } from 'express';
import { backOff, sleep } from '../../../base/clock.js';
import { messageOf } from '../../../base/text.js';
import { type ChatHealth, type DeliveryDeps, type LaneSender, TIMEOUT_MS } from '../../channel.js';
import { answerInTime } from './answer.js';
import { SlackApi } from './api.js';
import { KnownChannels } from './channels.js';
import { clickSchema, handleClick } from './clicks.js';
import type { SlackDeps } from './deps.js';
import { asClick } from './dialogs.js';
import { editSender } from './edits.js';
import { faultOf } from './errors.js';
import { CardGraphs } from './graphs.js';
import { Groups } from './groups.js';
import { PostLane } from './posts.js';
import { takeMention } from './questions.js';
import type { Listener } from './receiver.js';
import { LONGEST_BACK_OFF_MS } from './retries.js';
import { SlackStatus } from './status.js';
import { EDIT_LANE } from './stored.js';

export class SlackConnection {
  readonly groups: Groups;
  private readonly deps: SlackDeps;
  private readonly closed = new AbortController();
  private readonly clicks = new Set<Promise<void>>();
  private socket: ChatHealth['socket'] = 'off';
  private endpoint: Promise<RequestHandler | null> = Promise.resolve(null);

  constructor({ service, onFailure }: DeliveryDeps) {
    const { config, clock, log } = service;
    const api = new SlackApi(config, clock, log, TIMEOUT_MS);
    const graphs = new CardGraphs(service, api, this.closed.signal);
    this.deps = { service, api, channels: new KnownChannels(clock), status: new SlackStatus(log, onFailure), graphs };
    this.groups = new Groups(api, clock);
    setMaxListeners(0, this.closed.signal);
  }

  start(): void {
    const { service } = this.deps;
    void this.checkToken();
    this.endpoint = this.listen().catch((error: unknown) => {
      service.log.error('Slack buttons will not work', { error: messageOf(error) });
      return null;
    });
  }

  senderFor(lane: string): LaneSender {
    return lane === EDIT_LANE ? editSender(this.deps) : new PostLane(this.deps, lane).next;
  }

  async handleEvent(request: Request, response: Response, next: NextFunction): Promise<void> {
    const endpoint = await this.endpoint;
    if (endpoint) await endpoint(request, response, next);
    else next();
  }

  health(): ChatHealth {
    return { api: this.deps.status.current, socket: this.socket };
  }

  async finishClicks(): Promise<void> {
    await Promise.all(this.clicks);
  }

  async close(): Promise<void> {
    this.closed.abort();
    await this.endpoint;
    await this.deps.api.close();
    await this.deps.graphs.idle();
  }

  /** Tries the token until it works, so that health is true before the first alert. */
  private async checkToken(): Promise<void> {
    const { api, status, service } = this.deps;
    const { signal } = this.closed;
    let before = status.current;
    for (let attempt = 1; ; attempt++) {
      const fault = await api.call('auth.test', {}, signal).then(() => null, faultOf);
      // A post has set the status meanwhile, and its outcome says more than this check.
      if (signal.aborted || status.current !== before) return;
      if (!fault) {
        status.ok();
        return;
      }
      status.failed(fault);
      before = status.current;
      await sleep(service.clock, backOff(attempt, LONGEST_BACK_OFF_MS), signal);
    }
  }

  private async listen(): Promise<RequestHandler | null> {
    const { deps } = this;
    const { app_token, signing_secret } = deps.service.config.slack;
    const listener: Listener = {
      onClick: (payload) => this.clicked(payload),
      onMention: (payload) => this.mentioned(payload),
      onSocket: (state) => (this.socket = state),
    };
    if (app_token) {
      this.socket = 'connecting';
      void (await import('./receiver.js')).keepSocket(deps, app_token, listener, this.closed.signal);
      return null;
    }
    return signing_secret ? (await import('./receiver.js')).signedEndpoint(deps, signing_secret, listener) : null;
  }

  private mentioned(payload: unknown): Promise<void> {
    return takeMention(this.deps, payload, this.closed.signal).catch((error: unknown) => {
      this.deps.service.log.error('a question could not be stored, so Slack will repeat it', {
        error: messageOf(error),
      });
      throw error;
    });
  }

  private async clicked(payload: unknown): Promise<void> {
    const { service } = this.deps;
    const click = clickSchema.safeParse(asClick(payload)).data;
    if (!click) {
      service.log.warn('a Slack click could not be read');
      return;
    }
    const { signal } = this.closed;
    const { told, done } = answerInTime(this.deps, click, handleClick(this.deps, click, signal), signal);
    const handling = done.finally(() => this.clicks.delete(handling));
    this.clicks.add(handling);
    await told;
  }
}
