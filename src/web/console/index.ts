// The console's routes. The server loads this on the first request for one.
import { type Request, type Response, Router } from 'express';
import { api, withoutEmpty, inputOf } from '../api/api.js';
import type { Auth } from '../auth.js';
import { checked, name, nothing, type HttpDeps } from '../api/endpoint.js';
import { explain } from '../errors.js';
import { bodyReader, sendJson } from '../wire.js';
import { audited } from '../../incidents/audit/audited.js';
import { found, Refusal } from '../../incidents/refusal.js';
import { incidentReport } from '../../notify/text/report/report.js';
import { StoreUnavailable } from '../../store/store.js';
import { assets } from './assets.js';
import { graphPicture } from './graph.js';
import { html } from './html.js';
import { framed, sendDocument } from './layout.js';
import type { OidcSignIn } from './oidc/sign-in.js';
import type { Page, PageRequest } from './page.js';
import { approvalPage } from './pages/approval.js';
import { auditPage } from './pages/audit.js';
import { incidentPage } from './pages/incident.js';
import { approvalsPage, incidentsPage, runsPage } from './pages/lists.js';
import { nowPage } from './pages/now.js';
import { pausesPage } from './pages/pauses.js';
import { pipelinePage, pipelinesPage } from './pages/pipelines.js';
import { reportPage } from './pages/report.js';
import { runPage } from './pages/run.js';
import { statusPage } from './pages/status.js';
import { toMarkPage } from './pages/to-mark.js';
import { heading } from './parts/blocks.js';
import { sentence } from './parts/text.js';
import { Sessions } from './sessions.js';
import { signIn, signInPage } from './sign-in.js';
import { filterValues } from '../../base/values.js';

type Render = (request: PageRequest) => Page | Promise<Page>;

const PAGES: Record<string, Render> = {
  '/': withNoQuery(nowPage),
  '/incidents': incidentsPage,
  '/incidents/:id': incidentPage,
  '/runs': runsPage,
  '/runs/:id': runPage,
  '/approvals': approvalsPage,
  '/approvals/:id': withNoQuery(approvalPage),
  '/marks': toMarkPage,
  '/pipelines': withNoQuery(pipelinesPage),
  '/pipelines/:id': pipelinePage,
  '/pauses': withNoQuery(pausesPage),
  '/report': reportPage,
  '/audit': auditPage,
  '/status': withNoQuery(statusPage),
};

const MOST_SIGN_OUT_BYTES = 1024;
const RELOAD_SECONDS = 10;

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "form-action 'self'; base-uri 'self'; frame-ancestors 'none'",
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

export function consoleRoutes(deps: HttpDeps, auth: Auth): Router {
  const { service } = deps;
  const sessions = new Sessions(service);
  let oidc: Promise<OidcSignIn> | undefined;

  function oidcSignIn(): Promise<OidcSignIn> {
    const settings = found(service.config.auth?.oidc, 'auth.oidc in the config');
    return (oidc ??= import('./oidc/sign-in.js').then((loaded) => new loaded.OidcSignIn(service, settings, sessions)));
  }

  async function renderPage(render: Render, request: Request, response: Response): Promise<Page> {
    const here = `.${request.url}`;
    const session = await sessions.find(request);
    if (!session) {
      response.status(401);
      return signInPage(service.config, here);
    }
    let page: Page;
    try {
      const id = checked(name, request.params.id ?? '');
      page = await render({ ...deps, reader: session.person, id, query: queryOf(request) });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { status, message } = explain(error);
      response.status(status);
      page = refusedPage(status, service.masker.text(message), 'id' in request.params && render !== pipelinePage);
    }
    return framed(service, session, here, page);
  }

  async function sendPage(render: Render, request: Request, response: Response): Promise<void> {
    try {
      sendDocument(response, await renderPage(render, request, response));
    } catch (error) {
      if (!(error instanceof StoreUnavailable) || !wantsPage(request)) throw error;
      response.status(503).set('refresh', String(RELOAD_SECONDS));
      sendDocument(response, noDatabasePage(service.masker.text(error.message)));
    }
  }

  const router = Router().use((_request, response, next) => {
    response.set(HEADERS);
    next();
  });
  for (const [path, render] of Object.entries(PAGES)) {
    router.get(path, (request, response) => sendPage(render, request, response));
  }
  return router
    .get('/incidents/:id/graph.svg', async (request, response) => {
      if (!(await sessions.find(request))) return void response.sendStatus(401);
      response.type('svg').send(await graphPicture(service, checked(name, request.params.id)));
    })
    .get('/incidents/:id/report', async (request, response) => {
      const { id } = request.params;
      if (!(await sessions.find(request))) {
        // Only a page can sign someone in, or get at a cookie that a link from another site withholds.
        return wantsPage(request)
          ? response.redirect(303, `../${encodeURIComponent(id)}`)
          : void response.sendStatus(401);
      }
      // As plain text, so that a browser shows it.
      response.type('text').send(await incidentReport(service, checked(name, id)));
    })
    .get('/sign-in', (_request, response) => response.redirect(303, './'))
    .post('/sign-in', signIn(service, auth, sessions))
    .get('/oidc/sign-in', async (request, response) => (await oidcSignIn()).begin(request, response))
    .get('/oidc/callback', async (request, response) => (await oidcSignIn()).finish(request, response))
    .post('/console/sign-out', async (request, response) => {
      const session = await sessions.acting(request);
      checked(nothing, inputOf(request, await bodyReader(MOST_SIGN_OUT_BYTES)(request, response)));
      const entry = { who: session.person.id, via: 'console', action: 'sign_out' } as const;
      await audited(service, entry, ({ store }) => sessions.close(store, session, response));
      sendJson(response, 200, {});
    })
    .use('/console', assets())
    .use(
      '/console',
      api(deps, async (request) => (await sessions.acting(request)).person),
    )
    .get('/{*unknown}', async (request, response, next) => {
      // A program, which takes anything, still gets its error as JSON.
      if (!wantsPage(request)) return next();
      await sendPage(noSuchPage, request, response);
    });
}

function wantsPage(request: Request): boolean {
  return request.accepts('json', 'html') === 'html';
}

function noSuchPage(): Page {
  throw new Refusal('not_found', 'there is no page at this address');
}

function withNoQuery(render: Render): Render {
  return (request) => {
    checked(nothing, request.query);
    return render(request);
  };
}

/** Mail and chat tools add `utm_` parameters to the link in a page, which must still open. */
function queryOf({ query }: Request): unknown {
  return filterValues(withoutEmpty(query), (_, key) => !key.startsWith('utm_'));
}

/** It has no navigation, since who is signed in is in the database too. */
function noDatabasePage(cause: string): Page {
  const title = 'The database cannot be read';
  return {
    title,
    body: html`<main>
      ${heading(title)}
      <p class="notice bad" role="alert">${sentence(cause)}</p>
      <p>Until it is back, tocsin may take no alert and call nobody, so look in Alertmanager or Grafana.</p>
      <p class="muted">This page tries again every ${RELOAD_SECONDS} seconds.</p>
    </main>`,
  };
}

function refusedPage(status: number, message: string, mayExpire: boolean): Page {
  const title = status === 404 ? 'Not found' : 'Not understood';
  const hint =
    status === 404 && mayExpire && 'Closed incidents are removed, with their runs, once retention_days have passed.';
  return {
    title,
    isSettled: true,
    body: html`${heading(title)}
      <p>${sentence(message)} ${hint}</p>`,
  };
}
