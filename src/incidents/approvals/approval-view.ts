import type { Masker } from '../../base/masker.js';
import { isoTime } from '../../base/text.js';
import { mapStrings } from '../../base/values.js';
import { previewsOf } from '../../engine/approvals/preview.js';
import type { Preview } from '../../engine/host.js';
import type { Quote } from '../../engine/result.js';
import type { Approval, Vote } from '../../store/tables.js';

type PreviewView = Omit<Preview, 'target' | 'hashes' | 'state' | 'last_acted_at'> & { last_acted_at: string | null };

export interface ApprovalView
  extends
    Pick<Approval, 'id' | 'run_id' | 'incident_id' | 'pipeline' | 'status' | 'decision'>,
    Pick<Approval['request'], 'step' | 'prompt' | 'approvers' | 'min_approvals' | 'while_firing'> {
  quotes: Quote[];
  cut_short: string[];
  previews: PreviewView[];
  preview: PreviewView | null;
  votes: (Omit<Vote, 'ids' | 'at'> & { at: string })[];
  created_at: string;
  expires_at: string;
  settled_at: string | null;
}

export function approvalView(approval: Approval, { credentials }: Masker): ApprovalView {
  const { id, run_id, incident_id, pipeline, status, decision } = approval;
  const { step, prompt, approvers, min_approvals, while_firing } = approval.request;
  const previews = previewsOf(approval.request).map(({ target, hashes, state, last_acted_at = null, ...preview }) => ({
    ...preview,
    host: preview.host && credentials(preview.host),
    last_acted_at: isoTime(last_acted_at),
  }));
  return {
    id,
    run_id,
    incident_id,
    pipeline,
    status,
    step,
    prompt,
    quotes: mapStrings(approval.request.quotes ?? [], credentials),
    cut_short: approval.request.cut_short ?? [],
    previews,
    preview: previews[0] ?? null,
    approvers,
    min_approvals,
    while_firing: mapStrings(while_firing, credentials),
    decision,
    votes: approval.votes.map(({ by, decision, comment, at }) => ({ by, decision, comment, at: isoTime(at) })),
    created_at: isoTime(approval.created_at),
    expires_at: isoTime(approval.expires_at),
    settled_at: isoTime(approval.settled_at),
  };
}
