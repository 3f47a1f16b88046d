// Keeps the page up to date, and sends its buttons to the API. The server renders everything.
import { bodyOf, Mistake } from './fields.js';
import { morph } from './morph.js';
import { placeOf, remember, rememberButtons, strayClick } from './moved-buttons.js';
import { showTimes } from './times.js';

const REQUEST_TIMEOUT_MS = 15_000;
const ANSWER_SHOWN_MS = 6000;
/** A page that is slow to make is asked for so seldom that it takes a twentieth of the server's time. */
const REST_FACTOR = 20;
const LONGEST_REST_MS = 30_000;
const UNCERTAIN = 'This may or may not have been done. Look before you try again.';

let version = '';
let pollTimer = 0;
let answerTimer = 0;
let latestRefresh = 0;
/** The forms that wait for their answer. */
const acting = new Set<HTMLFormElement>();
/** The id of the part of the page that shows a refusal's cause. The refusal goes when that does. */
let refusedWhile: string | undefined;

function element(id: string, within: Document = document): HTMLElement {
  const found = within.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** What the server says of the session; undefined on the sign-in page. */
function session(): DOMStringMap | undefined {
  return document.getElementById('bar')?.dataset;
}

function setText(node: Node, text: string): void {
  if (node.textContent !== text) node.textContent = text;
}

async function fetchPage(): Promise<{ fresh: Document; etag: string } | null> {
  const response = await fetch(session()?.updateFrom || location.href, {
    // Left to itself, fetch would add `no-cache`, which forbids a 304.
    headers: { accept: 'text/html', 'if-none-match': version, 'cache-control': 'max-age=0' },
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
  if (response.status === 304) return null;
  const fresh = new DOMParser().parseFromString(await response.text(), 'text/html');
  // An error of tocsin's or of a proxy's must not replace what the person is reading.
  if (response.status >= 500 || !fresh.getElementById('page')) throw new Error(`it answered ${response.status}`);
  return { fresh, etag: response.headers.get('etag') ?? '' };
}

async function refresh(): Promise<void> {
  // The reason must stay, even if the browser has an earlier session.
  if (document.getElementById('not-signed-in')) return;
  clearTimeout(pollTimer);
  const turn = ++latestRefresh;
  const began = performance.now();
  try {
    const page = await fetchPage();
    if (turn !== latestRefresh) return;
    // One sign-in form does not replace another, in which someone may be typing.
    if (page && (session() ?? page.fresh.getElementById('bar'))) {
      showTimes(page.fresh);
      rememberButtons();
      morph(element('page'), element('page', page.fresh));
      document.title = page.fresh.title;
      version = page.etag;
      if (refusedWhile && !document.getElementById(refusedWhile)) dismiss();
    }
    setText(element('stale'), '');
  } catch {
    if (turn !== latestRefresh) return;
    setText(element('stale'), 'This page is out of date: tocsin is not answering. Still trying.');
  }
  showTimes(document);
  pollLater(Math.min(LONGEST_REST_MS, (performance.now() - began) * REST_FACTOR));
}

function pollLater(restMs: number): void {
  clearTimeout(pollTimer);
  const pollMs = Number(session()?.poll);
  if (pollMs && !document.hidden) pollTimer = setTimeout(() => void refresh(), Math.max(pollMs, restMs));
}

/** A refusal stays until it is dismissed. */
function answer(text: string, tone: 'good' | 'bad'): void {
  const box = element('answer');
  clearTimeout(answerTimer);
  refusedWhile = undefined;
  box.className = `notice ${tone}`;
  box.textContent = text;
  if (tone === 'good') answerTimer = setTimeout(dismiss, ANSWER_SHOWN_MS);
}

function dismiss(): void {
  element('answer').textContent = '';
}

async function act(form: HTMLFormElement, button: HTMLButtonElement | null): Promise<void> {
  const pressed = button && placeOf(button);
  let isDone = false;
  acting.add(form);
  try {
    const response = await fetch(form.action, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'x-csrf-token': session()?.csrf ?? '' },
      body: JSON.stringify(bodyOf(form, button)),
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
    isDone = response.ok;
    const { id, error } = (await response.json()) as { id?: string; error?: string };
    const { opens, refusedWhile: cause } = button?.dataset ?? {};
    if (response.ok && opens && id) location.assign(new URL(`./${opens}/${id}`, document.baseURI));
    if (response.ok) form.reset();
    if (response.ok) answer(button?.dataset.done ?? 'Done.', 'good');
    else if (response.status >= 500) answer(`Failed: ${error ?? response.statusText}. ${UNCERTAIN}`, 'bad');
    else answer(`Refused: ${error ?? response.statusText}.`, 'bad');
    if (response.status === 400) refusedWhile = cause;
  } catch (error) {
    answer(error instanceof Mistake ? error.message : `No answer came. ${UNCERTAIN}`, 'bad');
  }
  // Until the page shows what came of it, a second click would only be refused.
  await refresh();
  // What comes of it may be told far from the button, where a phone does not show it.
  if (isDone) document.getElementById(button?.dataset.shows ?? '')?.scrollIntoView();
  acting.delete(form);
  // What was not done may be tried again at once.
  if (pressed) remember({ ...pressed, isDone });
  if (document.activeElement === document.body) document.getElementById('main')?.focus({ preventScroll: true });
}

/** Takes the place of any session that the browser has. */
function signIn(token: string): void {
  const next = `./${location.pathname.slice(new URL(document.baseURI).pathname.length)}${location.search}`;
  const form = Object.assign(document.createElement('form'), { method: 'post', action: './sign-in', hidden: true });
  for (const [name, value] of Object.entries({ token, next })) {
    form.append(Object.assign(document.createElement('input'), { name, value }));
  }
  document.body.appendChild(form).submit();
}

function start(): void {
  // A sign-in link has the token in its fragment, which no server or proxy sees.
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (token !== null) {
    history.replaceState(null, '', location.pathname + location.search);
    return signIn(token);
  }
  if (session()) pollLater(0);
  // A browser withholds a strict cookie when it comes from Slack or the provider, but sends it with the page's own requests.
  else if (document.getElementById('sign-in')) void refresh();
  showTimes(document);
}

document.addEventListener('click', (event) => {
  const stray = strayClick(event);
  if (stray) event.preventDefault();
  if (stray === 'moved') answer('Nothing was sent: that button had just taken the place of another.', 'bad');
});
document.addEventListener('submit', (event) => {
  if (!(event.target instanceof HTMLFormElement) || !event.target.hasAttribute('data-action')) return;
  event.preventDefault();
  if (!acting.has(event.target)) void act(event.target, event.submitter as HTMLButtonElement | null);
});
document.addEventListener('visibilitychange', () => (document.hidden ? clearTimeout(pollTimer) : void refresh()));
document.addEventListener('keydown', ({ key }) => {
  if (key === 'Escape') dismiss();
});
// Back can bring a page out of the browser's memory as it was left, with a filter chosen that its list does not have.
window.addEventListener('pageshow', ({ persisted }) => {
  if (persisted) for (const form of document.querySelectorAll<HTMLFormElement>('form.filters')) form.reset();
});
window.addEventListener('hashchange', start);
element('answer').addEventListener('click', dismiss);
start();
