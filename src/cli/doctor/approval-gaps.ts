// Approvals that can never pass: each would wait out its timeout, in an incident, before anybody found out.
import type { Env } from '../../base/variables.js';
import { firstOfEach, linkedIds, mostApprovals, whyNeverApproves } from '../../config/approvers.js';
import type { Config } from '../../config/types.js';
import { approversOf } from '../../engine/approvals/terms.js';
import { isSlackGroup, isSlackUser } from '../../pipeline/people.js';
import { fillDraft } from '../../pipeline/request/draft.js';
import type { Approval, Pipeline, Quorum } from '../../pipeline/types.js';
import { allEntries } from '../../pipeline/walk.js';
import type { Gap } from './gaps.js';

/** Null if it can pass, or if that depends on a variable that is not filled in. */
export function whyNeverPasses({ auth, approvals }: Config, quorum: Quorum, hasSlack: boolean = true): string | null {
  const named = quorum.approvers ?? approvals.approvers ?? null;
  if (named?.some((id) => id === '' || id.includes('${'))) return null;
  const needsSlack = (id: string): boolean =>
    linkedIds(auth, [id]).every((each) => isSlackUser(each) || isSlackGroup(each));
  const whyNot = (id: string): string | null =>
    whyNeverApproves(auth, id) ?? (!hasSlack && needsSlack(id) ? `${id} is in Slack, which is not set up` : null);
  const able = named?.filter((id) => !whyNot(id));
  const most = mostApprovals(auth, able ?? null);
  // A quorum from a variable is at least one.
  const needed = Number(quorum.min_approvals) || 1;
  if (most >= needed) return null;
  const who = named ? named.join(', ') : 'the operators who are not viewers';
  const count = most === 0 ? 'nobody' : most === 1 ? 'only one person' : `only ${most} people`;
  const causes = (named ?? []).flatMap((id) => whyNot(id) ?? []).map((cause) => `; ${cause}`);
  if (firstOfEach((able ?? []).map((id) => ({ ids: linkedIds(auth, [id]) }))).length >= needed)
    causes.push(
      '; votes by token, in Slack and through sign-in add up only where slack_user or email tells them apart',
    );
  return `it needs ${needed} of ${who}, where ${count} can approve${causes.join('')}`;
}

/** With the service's environment, which also says whether Slack is there to ask in. */
export function approvalGaps(config: Config, pipelines: Pipeline[], env: Env): Gap[] {
  return pipelines.flatMap(({ name, steps, vars }) =>
    [...allEntries(steps)].flatMap((entry) => {
      const quorum = entry.kind === 'approval' && quorumOf(entry, vars, env);
      const why = quorum && whyNeverPasses(config, quorum, Boolean(config.slack.bot_token));
      if (!why) return [];
      return {
        detail: `the approval "${entry.name}" of ${name} can never pass: ${why}`,
        cure: 'name more approvers, or lower min_approvals',
      };
    }),
  );
}

/** Names under which nobody can approve, also where the others on the list can. */
export function approverGaps({ auth, approvals }: Config, pipelines: Pipeline[], env: Env): Gap[] {
  const lists = [
    { place: 'approvals.approvers', ids: approvals.approvers ?? [] },
    ...pipelines.map((pipeline) => ({ place: pipeline.name, ids: approversOf(pipeline, env) })),
  ];
  return [...new Set(lists.flatMap(({ ids }) => ids))].flatMap((id) => {
    const why = !id.includes('${') && whyNeverApproves(auth, id);
    if (!why) return [];
    const places = lists.filter(({ ids }) => ids.includes(id)).map(({ place }) => place);
    return {
      detail: `an approver of ${places.join(', ')} can never approve: ${why}`,
      cure: 'change that name, or auth',
    };
  });
}

function quorumOf({ config }: Approval, vars: Pipeline['vars'], env: Env): Quorum | null {
  try {
    return fillDraft(config.render(vars), env, { add: () => undefined }) as unknown as Quorum;
  } catch {
    // An unset variable is a gap of its own.
    return null;
  }
}
