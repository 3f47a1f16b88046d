import { brief } from '../../../base/lines.js';
import { previewsOf } from '../../../engine/approvals/preview.js';
import { quotedEvidence } from '../../../engine/evidence.js';
import type { Preview } from '../../../engine/host.js';
import { OUTCOME_WORDS } from '../../../engine/side-effects/outcome.js';
import { type ApprovedAction, outcomesOf } from '../../../incidents/approvals/outcomes.js';
import { isPaused, shownStatus } from '../../../incidents/pause.js';
import { cutShortLines } from '../../../notify/text/evidence.js';
import { approvalStateLine, titleOf } from '../../../notify/text/incidents.js';
import { titledFor } from '../../../incidents/runs/run-headline.js';
import { waitsForOthers } from '../../../incidents/approvals/quorum.js';
import { authorize, type Person } from '../../../incidents/people.js';
import { found, Refusal } from '../../../incidents/refusal.js';
import type { Service } from '../../../incidents/service.js';
import { findApproval } from '../../../store/queries/approvals.js';
import { findIncident } from '../../../store/queries/incidents.js';
import { findRun } from '../../../store/queries/runs.js';
import type { Approval, Vote } from '../../../store/tables.js';
import { type Content, html, type Html, pathTo } from '../html.js';
import type { Page, PageRequest } from '../page.js';
import { actionForm } from '../parts/actions.js';
import { alertRow } from '../parts/alert-row.js';
import { approvalAlerts, firingTags } from '../parts/approval-alerts.js';
import { facts, heading, list, section, verbatim } from '../parts/blocks.js';
import { evidenceSection } from '../parts/evidence.js';
import { showLines } from '../parts/lines.js';
import { showMarkdown } from '../parts/markdown.js';
import { marksOfRun } from '../parts/marks.js';
import { link, pipelineLink, row } from '../parts/rows.js';
import { badge, dotted, labelTags, notice, personName, sentence, severityTag, time, toneOf } from '../parts/text.js';
import { outcomeTone } from '../run/verdict.js';
import { outageSection } from '../parts/outage.js';

const ALERTS_SHOWN = 3;

export async function approvalPage({ service, reader, id }: PageRequest): Promise<Page> {
  const { store, masker } = service;
  const approval = found(await findApproval(store, { id }), `approval ${id}`);
  const incident = found(await findIncident(store, { id: approval.incident_id }), `approval ${id}`);
  const run = found(await findRun(store, { id: approval.run_id }), `approval ${id}`);
  const { status, request, votes, settled_at } = approval;
  const title = titleOf(titledFor(incident, run));
  const alerts = await approvalAlerts(store)(approval);
  const alertRows = alerts.slice(0, ALERTS_SHOWN).map((each) => alertRow(each, incident, masker));
  const outcomes = await outcomesOf(service, approval);
  const wentWrong = outcomes.some(({ outcome }) => outcomeTone(outcome) === 'bad');
  const tone = wentWrong ? 'bad' : outcomes.some(({ outcome }) => outcome !== 'done') ? 'warn' : toneOf(status);
  const related = await outageSection(store, incident);
  const body = html`${heading(title, dotted('Approval', pipelineLink(service.pipelines, approval.pipeline), request.step))}
    <div id="verdict" class="card verdict ${tone}">
      <div class="why">${badge(status)} ${showLines([approvalStateLine(approval)])}</div>
      ${outcomes.map(outcomeNotice)} ${request.prompt && html`<div class="prose">${showMarkdown(request.prompt)}</div>`}
      ${request.cut_short && showLines(cutShortLines(request.cut_short))}
      ${facts({
        Severity: severityTag(run.headline?.severity ?? incident.headline.severity),
        'Who may decide': request.approvers?.map(personName).join(', ') ?? 'Any operator who is not a viewer',
        Asked: time(approval.created_at),
        Expires: settled_at === null && time(approval.expires_at),
        Settled: settled_at !== null && time(settled_at),
        'Only while firing': request.while_firing && labelTags(request.while_firing),
        Incident: link('incidents', incident.id, incident.status),
        Outage: related && html`<a href="${pathTo('approvals', id)}#related">Related incidents</a>`,
        Run: link('runs', run.id, shownStatus(run, await isPaused(store))),
      })}
    </div>
    ${alerts.length > 0 && section('alerts', 'What it is about', list(alertRows), firingTags(alerts, incident))}
    ${evidenceSection(quotedEvidence(request.quotes))}
    ${section('preview', 'What it lets tocsin send', previewCards(previewsOf(request)))}
    ${status === 'pending' && section('decide', 'Your decision', await decision(service, reader, approval))}
    ${votes.length > 0 && section('votes', 'Votes', list(votes.map(voteRow)))} ${related}
    ${request.offer && (await marksOfRun(store, reader, run, [request.offer]))}`;
  return { title: `Approval: ${title}`, body, isSettled: run.finished_at !== null };
}

function outcomeNotice({ step, outcome, reason }: ApprovedAction): Html {
  return notice(
    outcomeTone(outcome),
    html`<b>${step}</b> ${OUTCOME_WORDS[outcome]}${reason ? `: ${brief(reason, 600)}` : '.'}`,
  );
}

/** Never truncated, since the approver must see all that will be sent. */
function previewCards(previews: Preview[]): Content {
  if (previews.length === 0) return html`<p class="card empty">Nothing: it lets no side effect through.</p>`;
  return html`<div class="stack">${previews.map(previewCard)}</div>`;
}

function previewCard({ step, executor, host, last_acted_at, notes, prompt, config }: Preview): Html {
  const lastActed = last_acted_at !== undefined && time(last_acted_at);
  return html`<div class="card padded stack">
    ${facts({ Step: step, Executor: executor, Host: host, 'Target last acted on': lastActed })}
    ${notes.map((note) => html`<p>${note}</p>`)} ${verbatim('Prompt', prompt)}
    ${verbatim('Request, with secrets masked', config)}
  </div>`;
}

/** The buttons that the reader may use, or why there are none. */
async function decision(service: Service, reader: Person, approval: Approval): Promise<Html> {
  try {
    await authorize(service, reader, { decide: approval.request.approvers });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return html`<p class="card empty">${sentence(error.message)}</p>`;
  }
  return voteForm(approval.id, waitsForOthers(service.config, approval, reader));
}

function voteForm(id: string, hasApproved: boolean): Html {
  const approve = html`<button
    class="primary"
    name="decision"
    value="approve"
    data-done="Your approval is recorded."
    data-shows="verdict"
  >
    Approve
  </button>`;
  const fields = html`<div class="card padded stack">
    ${hasApproved && html`<p>You have approved it. Until the others have, you can still reject it.</p>`}
    <label>Comment, if you like <textarea name="comment" rows="2" maxlength="2000"></textarea></label>
    <div class="actions">
      ${!hasApproved && approve}
      <button class="danger" name="decision" value="reject" data-done="Rejected. It will not be done.">Reject</button>
    </div>
  </div>`;
  return actionForm(`api/approvals/${id}`, fields);
}

function voteRow({ by, decision, comment, at }: Vote, index: number): Html {
  const status = badge(decision === 'approve' ? 'approved' : 'rejected');
  return row({ id: `vote-${index}`, status, title: personName(by), text: comment, small: null, aside: time(at) });
}
