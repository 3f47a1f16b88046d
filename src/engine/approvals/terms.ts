// An approval's terms are journaled before anyone is asked, so every pass knows what the approvers saw.
import type { Labels } from '../../alerts/alert.js';
import { toList } from '../../base/values.js';
import { type Draft, fillDraft } from '../../pipeline/request/draft.js';
import { subjectPaths } from '../../pipeline/reads.js';
import type { Approval, Pipeline } from '../../pipeline/types.js';
import { allEntries } from '../../pipeline/walk.js';
import { printValue } from '../../pipeline/template/index.js';
import type { Variables } from '../../pipeline/template/types.js';
import { errorText, FatalError } from '../errors.js';
import type { ApprovalRequest, Host } from '../host.js';
import type { PendingOperation, Blocker } from '../replay/pending-operation.js';
import type { Scope } from '../scope.js';
import { atDestination, deriveBinding, writtenLabels } from '../side-effects/binding.js';
import { type UpcomingStep, upcomingSteps } from './lookahead.js';
import { escalateIfPartlySent } from '../side-effects/sent.js';
import { show } from './show-upcoming.js';

type RequestFields = 'approvers' | 'min_approvals' | 'while_firing' | 'previews' | 'only_undoes';

export interface Terms extends Pick<ApprovalRequest, RequestFields> {
  is: 'terms';
  on_reject: 'abort' | 'stop';
  guardsSideEffects: boolean;
}

interface ApprovalQuestion {
  approval: Approval;
  scope: Scope;
  path: string;
  variables: Variables;
  draft: Draft;
}

/** Where the terms of the approval with this key are journaled. */
export const termsKey = (key: string): string => `terms:${key}`;

/** What does not happen without the approval. */
export function skippedActionOf(step: string): string {
  return `"${step}" was not done`;
}

export async function settleTerms(
  operation: PendingOperation,
  question: ApprovalQuestion,
): Promise<Terms | Blocker | { is: 'error'; error: string }> {
  const { approval, scope, path, draft } = question;
  const { run } = operation;
  const upcoming = upcomingSteps(approval, scope);
  const effects = upcoming.filter(({ step }) => step.side_effect);
  const guardsSideEffects = effects.length > 0;
  const only_undoes = guardsSideEffects && effects.every(({ step }) => step.safeguards.undoes !== null);
  const skippedAction = only_undoes ? undefined : skippedActionOf(upcoming[0]?.path ?? path);
  const blocker = await operation.waitWhileSuspended(skippedAction);
  if (blocker) return guardsSideEffects ? escalateIfPartlySent(blocker, approval, scope) : blocker;
  try {
    const shown = await Promise.all(upcoming.map((each) => show(each, run)));
    const previews = shown.map(({ preview }) => preview);
    const wanted = only_undoes ? null : whileFiringOf(question, effects);
    const destination = shown.find((each, at) => each.destination && upcoming[at]?.isInSameItem)?.destination ?? null;
    const [while_firing = null] = wanted ? atDestination([wanted], destination, scope) : [];
    const rules = readRules(draft, run.host.env);
    return { is: 'terms', ...rules, while_firing, previews, only_undoes, guardsSideEffects };
  } catch (error) {
    const cause = errorText(error, run.host.masker);
    return { is: 'error', error: error instanceof FatalError ? cause : `the approval cannot be asked for: ${cause}` };
  }
}

/** All whom its `human` steps name. They are fixed at load, so no alert has a say in it. */
export function approversOf({ steps, vars }: Pipeline, env: Host['env']): string[] {
  return [...allEntries(steps)].flatMap((entry) => {
    try {
      return entry.kind === 'approval' ? (readRules(entry.config.render(vars), env).approvers ?? []) : [];
    } catch {
      // The run that reaches this step reports what is wrong with it.
      return [];
    }
  });
}

function readRules(draft: Draft, env: Host['env']): Pick<Terms, 'approvers' | 'min_approvals' | 'on_reject'> {
  // Approvers' names are not masked, even when they come from the environment: they are shown and recorded.
  const config = fillDraft(draft, env, { add: () => undefined });
  const { approvers: named, min_approvals: quorum = 1, on_reject = 'abort' } = config;
  const approvers = named === undefined || named === null ? null : toList(named).map((name) => printValue(name).trim());
  const min_approvals = Number(quorum);
  // With nobody named, the config's approvers would step in for the ones that the author meant.
  if (approvers && (approvers.length === 0 || approvers.includes(''))) throw new Error('approvers came out empty');
  if (!Number.isInteger(min_approvals) || min_approvals < 1) throw new Error('min_approvals must be 1 or more');
  if (on_reject !== 'abort' && on_reject !== 'stop') throw new Error('on_reject must be abort or stop');
  return { approvers, min_approvals, on_reject };
}

/** Side effects in other items are left out: each is bound to its own item when it is sent. */
function whileFiringOf({ approval, scope, variables }: ApprovalQuestion, effects: UpcomingStep[]): Labels | null {
  const written = approval.while_firing;
  if (written !== null) return written ? writtenLabels(written, variables, scope.run) : null;
  const acts = effects.filter(({ step }) => step.safeguards.undoes === null);
  const bound = acts.filter(({ step }) => step.safeguards.while_firing !== false);
  if (bound.length === 0 && acts.length > 0) return null;
  const paths = bound
    .filter(({ isInSameItem }) => isInSameItem)
    .flatMap(({ step, isUnknown }) => subjectPaths(step, scope.run.pipeline).filter((path) => !isUnknown({ path })));
  const [ofActions] = deriveBinding(scope, paths, variables);
  if (ofActions || bound.some(({ isInSameItem }) => !isInSameItem)) return ofActions ?? null;
  const ofPrompt = approval.prompt?.references.map(({ path }) => path) ?? [];
  return deriveBinding(scope, ofPrompt, variables)[0] ?? null;
}
