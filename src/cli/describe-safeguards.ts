// What `tocsin check` says of the alerts that a side effect is bound to, and of its limits.
import { levelsAround } from '../pipeline/following.js';
import { subjectPaths } from '../pipeline/reads.js';
import { isAlwaysApproved, type SideEffect } from '../pipeline/side-effects.js';
import type { Pipeline } from '../pipeline/types.js';

interface SafeguardsView {
  /** Empty: any alert of the incident. */
  while_firing: string[];
  /** Null: the request. */
  target: string | null;
  cooldown_seconds: number;
  max_per_hour: number;
  undoes: string | null;
}

export function safeguardsOf(effect: SideEffect, pipeline: Pipeline): SafeguardsView {
  const { target, cooldown_seconds, max_per_hour, undoes } = effect.step.safeguards;
  const while_firing = undoes === null ? bindingOf(effect, pipeline) : [];
  return { while_firing, target: target?.source ?? null, cooldown_seconds, max_per_hour, undoes };
}

export function describeSafeguards(effect: SideEffect, pipeline: Pipeline): string[] {
  const { while_firing, target, cooldown_seconds, max_per_hour, undoes } = safeguardsOf(effect, pipeline);
  if (undoes !== null) return [`undoes ${undoes}: sent only if that was, whether or not the alert still fires`];
  const bound = while_firing.length > 0 ? `an alert with ${while_firing.join(', ')}` : 'any alert of the incident';
  const limits = [
    ...(cooldown_seconds > 0 ? [`once in ${cooldown_seconds} s for ${target ?? 'the same request'}`] : []),
    ...(max_per_hour > 0 ? [`${max_per_hour} an hour`] : []),
  ];
  const unapproved = limits.length > 0 ? `at most ${limits.join(', and ')}` : 'NO limit';
  return [`while firing: ${bound}`, ...(isAlwaysApproved(effect) ? [] : [`unapproved: ${unapproved}`])];
}

function bindingOf({ step, approvals }: SideEffect, pipeline: Pipeline): string[] {
  const written = [step.safeguards, ...approvals].map(({ while_firing }) => while_firing).find((each) => each !== null);
  if (written === false) return [];
  const owners = levelsAround(step, pipeline.steps).map(({ owner }) => owner);
  const lists = owners.filter((owner) => owner?.kind === 'fan_out' || owner?.kind === 'loop');
  const items = lists.map(({ as, name }) => `the ${as} of ${name} (if from a label)`);
  if (written) return [`the labels in ${step.safeguards.while_firing ? 'its' : "its approval's"} while_firing`];
  const read = named(subjectPaths(step, pipeline));
  const isUnbound = items.length === 0 && !read.some((text) => /^(?:common_)?labels/.test(text));
  const ofPrompts = approvals.flatMap(({ prompt }) => prompt?.references.map(({ path }) => path) ?? []);
  return [...new Set([...items, ...read, ...(isUnbound ? named(ofPrompts) : [])])];
}

function named(paths: string[][]): string[] {
  return paths.flatMap((path) => {
    const [root = ''] = path;
    if (['labels', 'common_labels', 'severity'].includes(root) || (root === 'alerts' && path.length > 1))
      return [path.join('.')];
    return ['steps', 'previous_output', 'annotations'].includes(root) ? [`${path.join('.')} (if a label's value)`] : [];
  });
}
