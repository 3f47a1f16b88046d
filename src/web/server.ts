import { once } from 'node:events';
import { createServer, IncomingMessage, type Server, type ServerOptions, ServerResponse } from 'node:http';
import express, { type Express, type Router } from 'express';
import { messageOf } from '../base/text.js';
import type { Config } from '../config/types.js';
import { Refusal } from '../incidents/refusal.js';
import { api, byToken } from './api/api.js';
import { Auth } from './auth.js';
import type { HttpDeps } from './api/endpoint.js';
import { answerError } from './errors.js';
import { health } from './health.js';
import { metrics } from './metrics.js';
import { ALERTMANAGER_PATH, noAlertmanager } from './no-alertmanager.js';
import { webhook } from './webhook.js';
import { sendJson } from './wire.js';

/** `loadConsole` is called on the first request that no other route answers. */
export function createRoutes(
  deps: HttpDeps,
  stopping: AbortSignal,
  loadConsole: (auth: Auth) => Promise<Router>,
): Express {
  const { service, messaging } = deps;
  const auth = new Auth(service.config);
  const takeAlerts = webhook(service, auth);
  const routes = express().disable('x-powered-by');
  routes
    .route('/webhook')
    .post(takeAlerts)
    .put(takeAlerts)
    // A proxy's redirect turns a POST into a GET, and a 200 to that would count as delivered.
    .all((_request, response) => sendJson(response.set('allow', 'POST, PUT'), 405, { error: 'use POST or PUT' }));
  routes.post(ALERTMANAGER_PATH, noAlertmanager(service));
  if (messaging.clickEndpoint) routes.post(messaging.clickEndpoint.path, messaging.clickEndpoint.handler);
  routes.get('/openapi.json', async (_request, response) => {
    sendJson(response, 200, (await import('./api/openapi.js')).openApi());
  });
  routes.use(health(deps, stopping), metrics(deps), api(deps, byToken(auth)));
  let pages: Promise<Router> | undefined;
  routes.use(async (request, response, next) => {
    pages ??= loadConsole(auth);
    (await pages)(request, response, next);
  });
  routes.use(({ method, path }) => {
    throw new Refusal('not_found', `there is no route ${method} ${path}`);
  });
  return routes.use(answerError(service));
}

/** Longer than senders and load balancers keep an idle connection, so that they are the ones to close it. */
const KEEP_ALIVE_MS = 310_000;

/** Express sets the prototype of each request and response, which slows all later use of them unless they have it already. */
function messageClasses(routes: Express): ServerOptions {
  class Request extends IncomingMessage {}
  class Response<Incoming extends IncomingMessage> extends ServerResponse<Incoming> {}
  routes.request = Object.setPrototypeOf(Request.prototype, routes.request) as Express['request'];
  routes.response = Object.setPrototypeOf(Response.prototype, routes.response) as Express['response'];
  return { IncomingMessage: Request, ServerResponse: Response };
}

export async function listen(routes: Express, { host, port }: Config['server']): Promise<Server> {
  const options = { keepAliveTimeout: KEEP_ALIVE_MS, ...messageClasses(routes) };
  const server = createServer(options, routes).listen({ host, port, backlog: 4096 });
  try {
    await once(server, 'listening');
    return server;
  } catch (error) {
    throw new Error(`cannot listen on server.host and server.port: ${messageOf(error)}`, { cause: error });
  }
}

const FINISH_REQUESTS_MS = 2000;

/** Requests under way may finish; a sender whose request is cut off sends it again. */
export async function closeServer(server: Server): Promise<void> {
  const closed = new Promise((resolve) => server.close(resolve));
  const idle = setInterval(() => server.closeIdleConnections(), 10);
  const cutOff = setTimeout(() => server.closeAllConnections(), FINISH_REQUESTS_MS);
  await closed;
  clearInterval(idle);
  clearTimeout(cutOff);
}
