import type { Response } from 'express';
import { may } from '../../incidents/people.js';
import type { Service } from '../../incidents/service.js';
import { countPendingUpTo } from '../../store/queries/console.js';
import { readSetting } from '../../store/queries/settings.js';
import { html, mapText, pathTo } from './html.js';
import type { Page } from './page.js';
import { action } from './parts/actions.js';
import { notice, personName, time } from './parts/text.js';
import type { Session } from './sessions.js';

const SECTIONS = {
  '': 'Now',
  incidents: 'Incidents',
  runs: 'Runs',
  approvals: 'Approvals',
  marks: 'Marks',
  pipelines: 'Pipelines',
  pauses: 'Pauses',
  report: 'Report',
  audit: 'Audit',
  status: 'Status',
};

const MOST_COUNTED = 99;
const POLL_MS = { live: 2000, settled: 10_000 };

export const brand = html`<img src="./console/icon.svg" alt="" width="22" height="22" />tocsin`;

/** Puts around a page what every signed-in page has: the navigation, and word of a pause. It masks them all. */
export async function framed({ store, masker }: Service, session: Session, url: string, page: Page): Promise<Page> {
  const paused = await readSetting(store, 'paused');
  const pending = (await countPendingUpTo(store, { limit: MOST_COUNTED + 1 }))?.count ?? 0;
  const count = pending > MOST_COUNTED ? `${MOST_COUNTED}+` : pending;
  const here = url.split(/[/?]/)[1];
  const links = Object.entries(SECTIONS).map(
    ([section, label]) =>
      html`<a href="${pathTo(section)}" aria-current="${section === here ? 'page' : 'false'}">
        ${label} ${section === 'approvals' && pending > 0 && html`<span class="count" title="pending">${count}</span>`}
      </a>`,
  );
  const pause =
    paused &&
    notice(
      'warn',
      html`<b>Paused</b> by ${personName(paused.by)} ${time(paused.at)}${paused.reason && `: ${paused.reason}`}. Alerts
        are taken, but no step starts.`,
      may(session.person, 'pause') && action('api/resume', 'Resume', 'Resumed.'),
    );
  const body = html`<a class="skip" href="${url}#main">Skip to the content</a>
    <header
      id="bar"
      data-csrf="${session.csrf}"
      data-poll="${page.isSettled ? POLL_MS.settled : POLL_MS.live}"
      data-update-from="${page.updateFrom}"
    >
      <a class="brand" href="./">${brand}</a>
      <nav aria-label="Sections">${links}</nav>
      <span class="muted who" title="Role: ${session.person.role}">${personName(session.person.id)}</span>
      ${action('sign-out', 'Sign out', 'Signed out.', 'quiet')}
    </header>
    <main id="main" tabindex="-1">${pause && html`<div id="paused">${pause}</div>`} ${page.body}</main>`;
  const title = masker.credentials(page.title);
  return { title: pending > 0 ? `(${count}) ${title}` : title, body: mapText(body, masker.credentials) };
}

/** Express adds an ETag, and answers 304 to a poll that finds nothing changed. */
export function sendDocument(response: Response, { title, body }: Page): void {
  const depth = response.req.path.split('/').length - 2;
  const document = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <base href="./${'../'.repeat(depth)}" />
        <title>${title} · tocsin</title>
        <link rel="icon" href="./console/icon.svg" />
        <link rel="stylesheet" href="./console/console.css" />
        <script type="module" src="./console/console.js"></script>
      </head>
      <body>
        <noscript><p class="notice warn">Live updates and buttons need JavaScript.</p></noscript>
        <div id="page">${body}</div>
        <div class="toasts">
          <p id="stale" class="notice warn" role="alert"></p>
          <p id="answer" role="status"></p>
        </div>
      </body>
    </html>`;
  if (response.statusCode === 401) response.set('www-authenticate', 'Bearer realm="tocsin"');
  response.type('html').send(document.markup);
}
