import { PACKAGE } from '../../../base/package.js';
import { plural } from '../../../base/text.js';
import { may } from '../../../incidents/people.js';
import { type Status, statusOf } from '../../api/status.js';
import { brief, duration } from '../../../base/lines.js';
import { type Content, html } from '../html.js';
import type { Page, PageRequest } from '../page.js';
import { action, actionForm } from '../parts/actions.js';
import { heading, list, section, verbatim } from '../parts/blocks.js';
import { row } from '../parts/rows.js';
import { badge, number, sentence, time, toneOf } from '../parts/text.js';

interface Part {
  name: string;
  state: string;
  detail: Content;
  more?: Content;
  isFaulty: boolean;
}

const BEHIND_SECONDS = 60;

export const NOT_LOADING = 'The files do not load, so the last good set is serving.';

const SLACK: Record<string, string> = {
  off: 'Not set up, so messages go to the log and to their incident here.',
  starting: 'Signing in.',
};

export function partsOf(status: Status): Part[] {
  const { pipelines, disagreeing_replicas: others, messaging, executors, runs, paused } = status;
  const { slack, socket, outbox } = messaging;
  const isBehind = outbox.oldest_age_seconds >= BEHIND_SECONDS;
  const oldest = outbox.depth ? `, the oldest for ${duration(outbox.oldest_age_seconds * 1000)}` : '';
  const parts: (Omit<Part, 'isFaulty'> | false)[] = [
    {
      name: 'Database',
      state: status.database.state,
      detail: sentence(brief(status.database.error ?? 'it can be read and written', 500)),
    },
    {
      name: 'Runs',
      state: paused ? 'paused' : 'ok',
      detail: `${paused ? `${number(runs.held)} held by the pause` : `${number(runs.queued)} queued`}, ${number(runs.running)} running on this replica.`,
      more: Object.entries(runs.waiting_for)
        .map(([line, count]) => `${number(count)} in line for ${line}.`)
        .join(' '),
    },
    {
      name: 'Pipelines',
      state: pipelines.problem ? 'problem' : pipelines.warnings.length > 0 ? 'incomplete' : 'ok',
      detail: pipelines.problem ? NOT_LOADING : 'The files are serving.',
      more: html`${plural(pipelines.count, 'pipeline')}, loaded ${time(pipelines.loaded_at)}`,
    },
    pipelines.warnings.length > 0 && {
      name: 'Still to set up',
      state: 'incomplete',
      detail: pipelines.warnings.map((warning) => html`<p>${brief(warning, 1000)}</p>`),
      more: 'The config and the environment are read at start, so a change to either needs a restart.',
    },
    others.length > 0 && {
      name: 'Replicas',
      state: 'problem',
      detail: 'They serve different pipeline files, so what an alert starts depends on which replica takes it.',
      more: others.map(
        ({ host, started_at, pipelines: names }) =>
          html`${host}, started ${time(started_at)}, differs from this one in ${brief(names.join(', '), 500)}. `,
      ),
    },
    {
      name: 'Slack',
      state: slack.status,
      detail: slack.error ? sentence(brief(slack.error, 500)) : (SLACK[slack.status] ?? 'It takes messages.'),
    },
    socket !== 'off' && {
      name: 'Slack buttons',
      state: socket,
      detail:
        socket === 'connected'
          ? 'Clicks arrive by Socket Mode.'
          : 'No click arrives until Socket Mode connects. Decide approvals here meanwhile.',
    },
    !outbox.delivering && {
      name: 'Delivery',
      state: 'down',
      detail:
        'No replica is delivering messages, so nobody is being mentioned or paged. See the logs, and restart tocsin.',
    },
    {
      name: 'Outbox',
      state: outbox.depth === null ? 'unknown' : isBehind ? 'behind' : 'ok',
      detail:
        outbox.depth === null ? 'The database cannot say.' : `${plural(outbox.depth, 'message')} waiting${oldest}.`,
      more:
        outbox.last_error_at && html`Last error, ${time(outbox.last_error_at)}: ${brief(outbox.last_error ?? '', 500)}`,
    },
    ...Object.entries(executors).map(([name, { state, detail, at }]) => ({
      name: `The ${name} executor`,
      state,
      detail: sentence(brief(detail, 500)),
      more: at !== null && html`Seen ${time(at)}`,
    })),
  ];
  return parts.flatMap((part) =>
    part ? [{ ...part, isFaulty: toneOf(part.state) === 'bad' || part.state === 'behind' }] : [],
  );
}

export async function statusPage(request: PageRequest): Promise<Page> {
  const status = await statusOf(request);
  const rows = partsOf(status).map(({ name, state, detail, more }) =>
    row({ id: name.replaceAll(' ', '-'), status: badge(state), title: name, text: detail, small: more, aside: null }),
  );
  const { problem } = status.pipelines;
  const reload = html`<button data-done="The pipelines are reloaded." data-refused-while="problems">
    Reload pipelines
  </button>`;
  const actions = [
    may(request.reader, 'reload') && actionForm('api/reload', reload),
    may(request.reader, 'pause') &&
      !status.paused &&
      action('api/pause', 'Pause all runs', 'Paused. No step starts until someone resumes.', 'danger'),
  ];
  const body = html`${heading('Status', `tocsin ${PACKAGE.version}`, actions)} ${list(rows)}
  ${problem && section('problems', 'Why the pipelines do not load', verbatim('Problems', problem, 50_000))}`;
  return { title: 'Status', body };
}
