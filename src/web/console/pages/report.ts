import { DAY_MS } from '../../../base/clock.js';
import { brief, share } from '../../../base/lines.js';
import { plural } from '../../../base/text.js';
import { briefCost, dollars } from '../../../engine/cost/cost.js';
import { interval } from '../../../engine/trust/binomial.js';
import {
  dateOf,
  type Figures,
  periodSchema,
  type Report,
  reportOf,
  type Waits,
} from '../../../incidents/totals/report.js';
import { checked } from '../../api/endpoint.js';
import { type Content, html, type Html, pathTo, withQuery } from '../html.js';
import type { Page, PageRequest } from '../page.js';
import { heading } from '../parts/blocks.js';
import { pipelineLink } from '../parts/rows.js';
import { dotted, elapsed, notice, number } from '../parts/text.js';

const PERIODS = { Today: 1, '7 days': 7, '30 days': 30, Year: 365 };

type Cell = [figure: Content, note?: Content];

const COLUMNS: Record<string, (figures: Figures) => Cell> = {
  Right: rightCell,
  Cost: costCell,
  'Time to acknowledge': ({ acknowledgements }) => waitCell(acknowledgements, 'incident'),
  'Time to decide': ({ decisions, expired_approvals: expired }) =>
    waitCell(decisions, 'approval', expired > 0 && `${number(expired)} expired`),
};

export async function reportPage({ service, catalog, query }: PageRequest): Promise<Page> {
  const report = await reportOf(service, catalog.all(), checked(periodSchema, query));
  const { from, to, pipelines, total } = report;
  const now = service.clock.now();
  const periods = Object.entries(PERIODS).map(([label, days]) => {
    const first = dateOf(now - (days - 1) * DAY_MS);
    const isShown = first === from && to === dateOf(now);
    return html`<a
      class="button"
      href="${withQuery(pathTo('report'), { from: first })}"
      aria-current="${String(isShown)}"
      >${label}</a
    >`;
  });
  const rows = pipelines.map((figures) => {
    const { pipeline } = figures;
    return rowOf(pipelineLink(catalog, pipeline), figures);
  });
  const body = html`${heading('Report', null, periods)} ${budgetNotice(report)}
    <form id="period" class="filters period" action="${pathTo('report')}" autocomplete="off">
      <label>From <input type="date" name="from" value="${from}" /></label>
      <label>To <input type="date" name="to" value="${to}" /></label>
      <button>Show</button>
    </form>
    <div id="figures" class="card">
      <table class="report">
        <thead>
          <tr>
            <th scope="col">Pipeline</th>
            ${Object.keys(COLUMNS).map((title) => html`<th scope="col">${title}</th>`)}
          </tr>
        </thead>
        <tbody>
          ${rows} ${pipelines.length > 1 && rowOf('All pipelines', total)}
        </tbody>
      </table>
    </div>
    <p class="muted small">
      Days are in UTC. Right is the share of marked runs with no Wrong mark, and each end of its range holds with 95%
      confidence. Times are means.
    </p>`;
  return { title: 'Report', body, isSettled: true };
}

function budgetNotice({ daily_budget: budget }: Report): Content {
  if (!budget) return null;
  const spent = `Today has cost ${dollars(budget.spent_today)}, against a budget of ${dollars(budget.limit)}.`;
  if (budget.spent_today < budget.limit) return notice('plain', spent);
  return notice('warn', `${spent} Until 00:00 UTC only critical alerts get agents.`);
}

function rowOf(name: Content, figures: Figures): Html {
  const cells = Object.entries(COLUMNS).map(([title, cellOf]) => {
    const [figure, note] = cellOf(figures);
    return html`<td data-title="${title}"><b>${figure ?? '–'}</b> <span class="muted small">${note}</span></td>`;
  });
  return html`<tr>
    <th scope="row">${name}</th>
    ${cells}
  </tr>`;
}

function rightCell({ marked_runs: { right, wrong } }: Figures): Cell {
  const marked = right + wrong;
  if (marked === 0) return [null, 'no marks'];
  const [low, high] = interval(right, marked);
  const range = `${share(low)} to ${share(high)}`;
  return [share(right, marked), dotted(`${number(right)} of ${number(marked)}`, range)];
}

function costCell({ cost, priced_runs: runs }: Figures): Cell {
  if (cost.total === null) return [briefCost(cost), brief(cost.unpriced.join(', '), 200)];
  return [briefCost(cost), runs > 0 && dotted(plural(runs, 'run'), `${dollars(cost.total / runs)} each`)];
}

function waitCell({ count, mean_seconds: seconds }: Waits, noun: string, more: Content = null): Cell {
  return seconds === null ? [null, more] : [elapsed(seconds * 1000), dotted(plural(count, noun), more)];
}
