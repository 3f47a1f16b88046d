// Holds every route and button to the table in roles/table.ts.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { Registry } from 'prom-client';
import { Auth } from '../../src/web/auth.js';
import { assets } from '../../src/web/console/assets.js';
import { consoleRoutes } from '../../src/web/console/index.js';
import { createRoutes } from '../../src/web/server.js';
import { signOff, startWorld } from '../notify/world.js';
import { startAlertmanager } from '../support/alertmanager.js';
import { firing, group } from '../support/alerts.js';
import { OPERATOR_TOKEN, SENDER_TOKEN } from '../support/client.js';
import { visitor } from '../support/oidc.js';
import { closeAfterEach, use } from '../support/use.js';
import { API, NO_ROLE, PAGES, SLACK } from './roles/table.js';

closeAfterEach();

const ROLES = ['viewer', 'responder', 'admin'];
const TOKENS = { viewer: 'token-of-the-viewer', responder: 'token-of-the-responder', admin: OPERATOR_TOKEN };
const slackUser = (who) => `U0${who.toUpperCase()}`;
const reaches = (who, least) => who !== 'stranger' && ROLES.indexOf(who) >= ROLES.indexOf(least);
const unique = (list) => [...new Set(list)].sort();

/** Every operator is named as an approver, so only their role can stop them. */
async function start() {
  const alertmanager = await use(startAlertmanager());
  const operators = ROLES.map((role) => ({ name: role, role, token: TOKENS[role], slack_user: slackUser(role) }));
  const world = await startWorld({
    clicks: 'http',
    pipelines: { ask: { steps: [signOff()] } },
    executors: { agent: () => ({ summary: 'Because.' }) },
    config: {
      auth: { senders: [{ name: 'prometheus', token: SENDER_TOKEN }], operators },
      approvals: { approvers: ROLES.map(slackUser) },
      alertmanager: { url: alertmanager.url },
      providers: { main: { type: 'openai_compatible', base_url: alertmanager.url } },
      agents: { helper: { model: 'main/any' } },
      chat: { agent: 'helper' },
    },
  });
  const { tocsin, eventually } = world;
  let count = 0;
  async function fire(p) {
    const labels = { alertname: `Alert${++count}`, p };
    alertmanager.fire(labels);
    return (await tocsin.send(group(labels.alertname, [firing(labels)], { externalURL: alertmanager.url })))[0];
  }
  const make = {
    async triaged() {
      const receipt = await fire('triage');
      await tocsin.ended(receipt.run_id);
      return receipt;
    },
    async waiting() {
      const { id } = await fire('ask');
      return eventually('its approval', async () => (await tocsin.get(`/api/incidents/${id}`)).approvals[0], 0);
    },
    pause: async () => (await tocsin.post('/api/pause', { matchers: ['service="none"'] })).body.pause.id,
  };
  const browsers = {};
  for (const who of ['stranger', ...ROLES]) {
    browsers[who] = visitor('http://tocsin.test', () => tocsin.app.url);
    if (who !== 'stranger') await browsers[who].signInWithToken(TOKENS[who]);
  }
  return { ...world, make, browsers };
}

function routesOf({ stack }) {
  return stack.flatMap(({ route, handle }) => {
    if (!route) return handle.stack ? routesOf(handle) : [];
    const methods = Object.keys(route.methods).filter((method) => method !== '_all');
    return methods.map((method) => `${method.toUpperCase()} ${route.path}`);
  });
}

function inSource(folder, pattern) {
  const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith('.ts'));
  return files.flatMap((file) => [...readFileSync(`${folder}/${file}`, 'utf8').matchAll(pattern)].map(([, it]) => it));
}

const outcomeOf = (status) => (status < 300 ? 'done' : status);
const expected = (who, least) => (reaches(who, least) ? 'done' : who === 'stranger' ? 401 : 403);

test('the table has every route and every button of Slack, and some routes take no role', async () => {
  const { tocsin, browsers } = await start();
  const { app } = tocsin;
  const server = createRoutes({ ...app, registry: new Registry() }, new AbortController().signal, null).router;
  const served = [server, consoleRoutes(app, new Auth(app.service.config))].flatMap(routesOf);
  const files = routesOf(assets());
  const listed = [...API, ...PAGES, ...NO_ROLE].map(([route]) => route);
  expect(unique(served)).toEqual(unique([...listed, ...files]));

  const [buttons] = inSource('src/notify/channels/slack', /interface Button \{[^]*?action:([^;]+);/g);
  const handled = inSource('src/notify/channels/slack', /function act\(([^]*?)\n\}/g).join();
  const named = [...buttons.matchAll(/'(\w+)'/g), ...handled.matchAll(/case '(\w+?)(?:_given)?':/g)];
  expect(unique(named.map(([, name]) => name))).toEqual(unique(SLACK.map(([name]) => name)));

  for (const [route, status, path = route.split(' ')[1]] of NO_ROLE) {
    const method = route.split(' ')[0];
    const asAdmin = { method, headers: { authorization: `Bearer ${TOKENS.admin}` } };
    const answers = [await browsers.stranger.visit(path, { method }), await browsers.admin.visit(path, asAdmin)];
    expect([route, ...answers.map((answer) => answer.status)]).toEqual([route, status, status]);
  }
});

test.each(['a token', 'a session'])('the API holds to the table, with %s', async (way) => {
  const { tocsin, make, browsers } = await start();
  for (const [route, least, of, body] of API) {
    const [method, pattern] = route.split(' ');
    let id = await of?.(make);
    for (const who of ['stranger', ...ROLES]) {
      const path = pattern.replace(':id', id);
      const { status } = await (way === 'a token'
        ? tocsin.request(method, path, { token: TOKENS[who] ?? SENDER_TOKEN, body })
        : browsers[who].act(path, body, method));
      expect([route, who, outcomeOf(status)]).toEqual([route, who, expected(who, least)]);
      if (method === 'POST' && status < 300 && who !== 'admin') id = await of?.(make);
    }
    if (pattern === '/api/pause') await tocsin.post('/api/resume');
  }
});

test('pages open to every role, and have just the buttons that it may use', async () => {
  const { tocsin, make, browsers } = await start();
  const ids = [await make.pause()];
  const paths = [];
  for (const [route, , of] of PAGES.filter(([route]) => route.startsWith('GET'))) {
    if (of) ids.push(await of(make));
    paths.push(route.slice(4).replace(':id', ids.at(-1)));
  }
  const offered = Object.fromEntries(ROLES.map((role) => [role, []]));
  const look = async (path) => {
    expect([path, (await browsers.stranger.visit(path)).status]).toEqual([path, 401]);
    for (const role of ROLES) {
      const { status, markup } = await browsers[role].visit(path);
      expect([path, role, status]).toEqual([path, role, 200]);
      for (const [, route] of markup.matchAll(/method="post"\s+action="\.(?:\/console(?=\/api))?([^"]+)"/g)) {
        offered[role].push(`POST ${route.replace(/(?<=^\/api\/\w+\/)[^/]+/, ':id')}`);
      }
    }
  };
  for (const path of paths) await look(path);
  await tocsin.post('/api/pause');
  for (const path of ['/status', '/pauses']) await look(path);

  const posts = [...API, ...PAGES].filter(([route]) => route.startsWith('POST'));
  for (const role of ROLES) {
    const allowed = posts.filter(([, least]) => reaches(role, least)).map(([route]) => route);
    expect([role, unique(offered[role])]).toEqual([role, unique(allowed)]);
  }
  for (const who of ['stranger', ...ROLES]) {
    expect(outcomeOf((await browsers[who].act('/sign-out')).status)).toBe(expected(who, 'viewer'));
  }
});

test("Slack's buttons, dialogs and mentions hold to the table", async () => {
  const { tocsin, slack, make, posted, eventually } = await start();
  await make.triaged();
  const card = await posted('Alert1');
  const isAllowed = (who, least) => (who === 'member' ? least === 'member' : reaches(who, 'responder'));
  const said = (answer) =>
    /viewers only read|not an approver/.test(answer) ? 'refused' : /^Nothing/.test(answer) ? answer : 'done';

  for (const [action_id, least, of] of SLACK) {
    const click = (who, value) => slack.click(card, { action_id, value }, slackUser(who));
    let value = await of(make);
    for (const who of ['viewer', 'member', 'responder', 'admin']) {
      let answer = await click(who, value);
      if (answer.view) {
        // A role may be lowered while a dialog is open.
        expect([action_id, said(await slack.submit(answer, 'Typed.', slackUser('viewer')))]).toEqual([
          action_id,
          'refused',
        ]);
        answer = await slack.submit(answer, 'Typed.', slackUser(who));
      }
      expect([action_id, who, said(answer)]).toEqual([action_id, who, isAllowed(who, least) ? 'done' : 'refused']);
      if (isAllowed(who, least) && who !== 'admin') value = await of(make);
    }
  }

  for (const who of ['viewer', 'member', 'responder', 'admin']) {
    await slack.mention(card, slackUser(who), 'Why?');
    const { outcome } = await eventually(`the question of the ${who}`, async () =>
      (await tocsin.all('audit', 'action=ask')).find((entry) => entry.who === slackUser(who)),
    );
    expect([who, outcome]).toEqual([who, isAllowed(who, 'responder') ? 'done' : 'refused']);
  }
});
