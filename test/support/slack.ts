// A Slack stand-in on loopback: the Web API with its limits, Socket Mode, and people who click.
//
//   const slack = await startSlack({ clock, groups: { S0ONCALL: ['U0ANA'] } });
//   ...start tocsin with `slack: slack.socketConfig`...
//   const request = await slack.waitFor('Approval needed');
//   await slack.click(request, 'Approve', 'U0ANA');        // resolves to what U0ANA was told
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';
import { rateLimiter } from './slack-rules.js';
import { TEAM, Workspace } from './slack-workspace.js';
import { until } from './until.js';

const BOT_TOKEN = 'xoxb-stand-in-bot-token';
const APP_TOKEN = 'xapp-stand-in-app-token';
const SIGNING_SECRET = 'stand-in-signing-secret';
/** What tocsin says of a slow click, ahead of its answer. */
const NOT_YET = 'tocsin is still working on your click';

/**
 * `clock` times the rate limits. `channels` maps names to traits (`is_member`, `is_private`, `is_archived`); without
 * it every channel exists. `groups` maps ids to members. `scopes` are the bot token's.
 */
export async function startSlack(options = {}) {
  const slack = new SlackStandIn(options.clock ?? { now: Date.now }, options);
  await slack.listen();
  return slack;
}

export function signed(body, secret = SIGNING_SECRET, seconds = Math.floor(Date.now() / 1000)) {
  const signature = createHmac('sha256', secret).update(`v0:${seconds}:${body}`).digest('hex');
  return {
    'content-type': 'application/x-www-form-urlencoded',
    'x-slack-request-timestamp': String(seconds),
    'x-slack-signature': `v0=${signature}`,
  };
}

class SlackStandIn extends Workspace {
  /** Every Web API request: `{ method, args, at, outcome }`, where the outcome is `ok`, an error or a fault. */
  calls = [];
  /** The calls that broke one of Slack's size or rate limits. Injected faults are not among them. */
  violations = [];
  /** Set it to tocsin's `/slack/events`, and clicks go there, signed, in place of the socket. */
  eventsUrl = null;
  /** Set it to false, and sockets are accepted but never greeted. */
  greets = true;
  /** The workspace that made the channels. In Slack Connect an event names it, though it may not be the app's. */
  hostTeam = TEAM;

  private faults = [];
  private readonly hung = new Set();
  private readonly clicks = [];
  private readonly limit = rateLimiter({ now: () => this.clock.monotonic?.() ?? this.clock.now() });
  private readonly server = createServer((request, response) => void this.serve(request, response));
  private readonly sockets = new WebSocketServer({ server: this.server });

  async listen() {
    this.sockets.on('connection', (socket) => {
      socket.on('error', () => socket.terminate());
      socket.on('message', (data) => this.clicks[JSON.parse(String(data)).envelope_id]?.acked());
      if (this.greets) socket.send(JSON.stringify({ type: 'hello' }));
    });
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${this.server.address().port}`;
    /** tocsin's `slack` settings: to post only, and with clicks over the socket or by signed HTTP. */
    this.config = { bot_token: BOT_TOKEN, api_url: `${this.url}/api/` };
    this.socketConfig = { ...this.config, app_token: APP_TOKEN };
    this.httpConfig = { ...this.config, signing_secret: SIGNING_SECRET };
  }

  async close() {
    this.cutSockets();
    this.server.closeAllConnections();
    await new Promise((resolve) => this.server.close(resolve));
  }

  /** The messages whose body holds this text or fits this pattern. */
  findAll(wanted) {
    return this.messages.filter(({ body }) => (typeof wanted === 'string' ? body.includes(wanted) : wanted.test(body)));
  }

  find(wanted) {
    return this.findAll(wanted)[0];
  }

  waitFor(wanted) {
    return until(`${wanted} in Slack`, () => this.find(wanted));
  }

  /** Messages that are in no thread: cards and digests. */
  get cards() {
    return this.messages.filter(({ thread_ts }) => !thread_ts);
  }

  repliesTo(card) {
    return this.messages.filter(({ channel, thread_ts }) => channel === card.channel && thread_ts === card.ts);
  }

  delete(message) {
    this.messages.splice(this.messages.indexOf(message), 1);
  }

  /**
   * Spoils the next `times` calls of a method (`*` for any, `response_url` for answers to clicks, `upload` for a
   * file's bytes). The fault is an HTTP
   * status; `{ retryAfter }`; `hang`; `cut`; `lost` (done, then cut); `stall` (done, then hang); `html`; or Slack's code.
   */
  fail(method, fault, times = 1) {
    this.faults.push({ method, fault, times });
  }

  /** Everything answers 503 until `recover`. */
  outage() {
    this.fail('*', 503, Infinity);
    this.cutSockets();
  }

  /** Ends all faults, and cuts the requests that hang. */
  recover() {
    this.faults = [];
    for (const response of this.hung) response.destroy();
    this.hung.clear();
  }

  get connected() {
    return this.sockets.clients.size;
  }

  cutSockets() {
    for (const socket of this.sockets.clients) socket.terminate();
  }

  /** To every socket, as in `{ type: 'disconnect', reason: 'refresh_requested' }`. */
  sendFrame(frame) {
    for (const socket of this.sockets.clients) socket.send(JSON.stringify(frame));
  }

  /**
   * Presses the button with this label, even one that an edit has since removed if it is given whole (from
   * `message.actions`). Resolves to what the user is told, or to a dialog. `team` is the user's own; `payload` overrides fields;
   * `onAck` is called when tocsin acknowledges the click.
   */
  async click(message, button, user, { team = TEAM, url = this.eventsUrl, payload: fields = {}, onAck } = {}) {
    const action = typeof button === 'string' ? message.actions.find(({ text }) => text.text === button) : button;
    if (!action) throw new Error(`no "${button}" button among [${message.buttons}]`);
    return this.deliver({ user, url, onAck }, (id) => ({
      type: 'block_actions',
      user: { id: user, username: user.toLowerCase(), team_id: team },
      team: { id: TEAM },
      enterprise: null,
      api_app_id: 'A0TOCSIN',
      channel: { id: message.channel },
      container: { type: 'message', channel_id: message.channel, message_ts: message.ts },
      message: { ts: message.ts, thread_ts: message.thread_ts ?? undefined },
      response_url: `${this.url}/response_url/${id}`,
      trigger_id: `trigger-${id}`,
      actions: [{ block_id: 'buttons', action_ts: String(Date.now() / 1000), ...action }],
      ...fields,
    }));
  }

  /** Types `text` into the one field of a dialog that `click` gave, and submits it. */
  submit({ view }, text, user) {
    const [{ block_id, element }] = view.blocks;
    const values = { [block_id]: { [element.action_id]: { type: element.type, value: text } } };
    return this.deliver({ user, url: this.eventsUrl }, () => ({
      type: 'view_submission',
      user: { id: user, username: user.toLowerCase(), team_id: TEAM },
      team: { id: TEAM },
      enterprise: null,
      api_app_id: 'A0TOCSIN',
      view: { ...view, team_id: TEAM, state: { values } },
      response_urls: [],
    }));
  }

  /**
   * Writes `@tocsin` and `text` in the thread of `card`, and resolves once tocsin has acknowledged the event. It resolves
   * to the event, which `sendEvent` delivers again. `fields` override the event's.
   */
  async mention(card, user, text, fields = {}) {
    const ts = `${Math.floor(this.clock.now() / 1000)}.${900_000 + this.clicks.length}`;
    const place = { channel: card.channel, thread_ts: card.ts, ts, event_ts: ts };
    const event = { type: 'app_mention', user, team: TEAM, text: `<@U0TOCSIN> ${text}`, ...place, ...fields };
    await this.sendEvent(event);
    return event;
  }

  async sendEvent(event, url = this.eventsUrl) {
    const delivery = {};
    const acked = new Promise((resolve) => (delivery.acked = resolve));
    const id = this.clicks.push(delivery) - 1;
    const authorizations = [{ team_id: TEAM, user_id: 'U0TOCSIN', is_bot: true }];
    const payload = {
      type: 'event_callback',
      team_id: this.hostTeam,
      event_id: `Ev${event.ts}`,
      authorizations,
      event,
    };
    if (!url) return this.sendEnvelope(id, 'events_api', payload).then(() => acked);
    const body = JSON.stringify(payload);
    const headers = { ...signed(body), 'content-type': 'application/json' };
    const { status } = await fetch(url, { method: 'POST', headers, body });
    if (status !== 200) throw new Error(`the event was answered ${status}`);
  }

  /** With several replicas, Slack hands each envelope to any one of them. */
  private async sendEnvelope(id, type, payload) {
    const socket = await until('a socket', () => [...this.sockets.clients][id % this.connected]);
    socket.send(JSON.stringify({ type, envelope_id: String(id), payload, accepts_response_payload: false }));
  }

  private async deliver({ user, url, onAck }, payloadOf) {
    const click = { user, sentToUrl: [] };
    const acked = new Promise((resolve) => (click.acked = resolve));
    const id = this.clicks.push(click) - 1;
    const seen = this.ephemerals.length;
    const payload = payloadOf(id);
    if (url) {
      const body = new URLSearchParams({ payload: JSON.stringify(payload) }).toString();
      const { status } = await fetch(url, { method: 'POST', headers: signed(body), body });
      if (status !== 200) throw new Error(`the click was answered ${status}`);
    } else {
      await this.sendEnvelope(id, 'interactive', payload);
      await acked;
    }
    onAck?.();
    // `chat.postEphemeral` names no click. It answers this one only with the words that its `response_url` was sent.
    const mayBeFallback = (text) => !payload.response_url?.startsWith(this.url) || click.sentToUrl.includes(text);
    const isOwn = (each) => (each.click ? each.click === String(id) : each.user === user && mayBeFallback(each.text));
    const answer = () => this.ephemerals.slice(seen).find((each) => isOwn(each) && !each.text.startsWith(NOT_YET));
    const dialog = () => this.dialogs.find(({ trigger_id }) => trigger_id === `trigger-${id}`);
    return until('an answer to the click', () => answer()?.text ?? dialog());
  }

  private async serve(request, response) {
    const body = await buffer(request).catch(() => null);
    if (body === null) return;
    const [, root, name] = request.url.split('/');
    const method = root === 'api' ? name : root;
    const args =
      root === 'api'
        ? Object.fromEntries(new URLSearchParams(String(body)))
        : root === 'upload'
          ? {}
          : JSON.parse(body);
    for (const key of ['blocks', 'metadata']) if (typeof args[key] === 'string') args[key] = JSON.parse(args[key]);
    if (root === 'response_url') this.clicks[name].sentToUrl.push(args.text);
    const spoiler = this.faults.find((each) => [method, '*'].includes(each.method) && each.times > 0);
    if (spoiler) spoiler.times--;
    const fault = spoiler?.fault;
    const call = { method, args, at: this.clock.now(), outcome: fault };
    this.calls.push(call);

    let result = fault;
    if (fault === undefined || fault === 'lost' || fault === 'stall') {
      const done = {
        api: () => this.answer(call, request.headers.authorization),
        upload: () => this.receiveFile(name, body),
        response_url: () => this.respond(name, args),
      }[root]();
      result = fault ?? done;
    }
    call.outcome ??= result.retryAfter ? 'ratelimited' : typeof result === 'string' ? result : 'ok';
    if (result === 'hang' || result === 'stall') return this.hung.add(response);
    if (result === 'cut' || result === 'lost') return response.destroy();
    if (result === 'html') return response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Bad gateway</h1>');
    if (typeof result === 'number') return response.writeHead(result).end();
    const headers = { 'content-type': 'application/json', 'x-oauth-scopes': this.scopes.join(',') };
    if (result.retryAfter) {
      return response
        .writeHead(429, { ...headers, 'retry-after': result.retryAfter })
        .end('{"ok":false,"error":"ratelimited"}');
    }
    response
      .writeHead(200, headers)
      .end(JSON.stringify(typeof result === 'string' ? { ok: false, error: result } : { ok: true, ...result }));
  }

  private answer(call, authorization) {
    const { method, args } = call;
    const opensSocket = method === 'apps.connections.open';
    if (authorization !== `Bearer ${opensSocket ? APP_TOKEN : BOT_TOKEN}`) {
      return [`Bearer ${APP_TOKEN}`, `Bearer ${BOT_TOKEN}`].includes(authorization)
        ? 'not_allowed_token_type'
        : 'invalid_auth';
    }
    if (opensSocket && args.token) return 'invalid_arguments';
    const retryAfter = this.limit(method, args.channel && this.channel(args.channel)?.id);
    const result = retryAfter
      ? { retryAfter }
      : opensSocket
        ? { url: this.url.replace('http', 'ws') }
        : this.call(method, args);
    if (retryAfter || /^(?:invalid_blocks|msg_\w+|no_text)$/.test(result)) this.violations.push(call);
    return result;
  }

  private respond(id, { text, response_type, replace_original, thread_ts }) {
    const click = this.clicks[id];
    if (response_type !== 'ephemeral' || replace_original !== false) return 400;
    this.ephemerals.push({ user: click.user, text, thread_ts, click: id });
    return {};
  }
}
