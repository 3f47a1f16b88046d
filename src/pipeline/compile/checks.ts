// Rules about a pipeline as a whole.
import { suggest } from '../../base/nearest.js';
import type { Value } from '../../base/yaml/index.js';
import { CONFIG_ONLY, ENDINGS, INCIDENT_ENTRIES } from './notifications.js';
import type { Compilation } from './scope.js';
import { fixedWhen, listSideEffects } from '../side-effects.js';
import { nameKey } from '../step-names.js';
import type { Entry, LoadOptions, Parallel, Repeat, Step } from '../types.js';
import { allEntries, childrenOf } from '../walk.js';

export function checkSideEffects(steps: Entry[], { places, options }: Compilation): void {
  const report = (step: Step, message: string): void => {
    const isAssumed = !step.may_write && step.executor !== 'http' && step.tool?.access !== 'write';
    const why = step.tool ? 'its tool is not known to read' : 'it follows a human step';
    const hint = `; it counts as one since ${why}, so write \`side_effect: false\` if it only reads`;
    places
      .get(step)
      ?.at('name')
      .report(isAssumed ? message + hint : message);
  };
  for (const entry of allEntries(steps)) {
    if (entry.kind === 'repeat') checkRepeat(entry, report);
    if (entry.kind === 'parallel') checkParallel(entry, report);
    if (entry.kind === 'step') checkUndoes(entry, steps, places.get(entry)?.at('undoes'), options);
  }
}

function checkUndoes(step: Step, steps: Entry[], place: Value | undefined, { isStored }: LoadOptions): void {
  const { undoes } = step.safeguards;
  if (undoes === null) return;
  const undone = [...allEntries(steps)].find(({ name }) => nameKey(name) === nameKey(undoes));
  if (undone === step || undone?.kind !== 'step' || !undone.side_effect) {
    return place?.report('must name an earlier step that is a side effect');
  }
  // The run keeps only what the earlier step set, so this one could revert somebody else's change unseen.
  const [own, earlier] = [step.tool?.sets, undone.tool?.sets];
  if (own && earlier && own !== earlier && !isStored) {
    place?.report(`"${undone.name}" sets ${earlier} and this step ${own}, so it is no undo; remove \`undoes\``);
  }
}

type ReportProblem = (step: Step, message: string) => void;

function checkRepeat(repeat: Repeat, report: ReportProblem): void {
  for (const { step, approvals } of listSideEffects(repeat)) {
    if (approvals.length > 0 || fixedWhen(step) === false) continue;
    report(step, `"${step.name}" is a side effect in a repeat, with no approval before it inside "${repeat.name}"`);
  }
}

function checkParallel(group: Parallel, report: ReportProblem): void {
  const human = group.steps.find(hasOnlyApprovals);
  if (!human) return;
  for (const { step } of listSideEffects(group)) {
    report(step, `"${step.name}" is a side effect beside the human branch "${human.name}", and would not wait for it`);
  }
}

/** A branch with only approvals suggests that its author expects the branches beside it to wait for them. */
function hasOnlyApprovals(entry: Entry): boolean {
  const inner = childrenOf(entry).flatMap((arm) => arm.entries);
  return entry.kind === 'approval' || (inner.length > 0 && inner.every(hasOnlyApprovals));
}

/** Each `on_abort` names an entry, and each entry is an ending or is named by one. */
export function checkNotificationNames(block: Value, { onAborts, options }: Compilation): void {
  const written = block.fields ?? new Map<string, Value>();
  const valid = new Set([...ENDINGS, ...written.keys(), ...(options.notifications ?? [])]);
  const used = new Set([...ENDINGS, ...INCIDENT_ENTRIES]);
  for (const place of onAborts) {
    const name = place.spelling ?? String(place.scalar);
    used.add(name);
    if (!valid.has(name)) place.refuse(`there is no notifications entry "${name}"${suggest(name, valid)}`);
  }
  for (const [name, place] of written) {
    if (used.has(name)) continue;
    if (CONFIG_ONLY.includes(name)) place.refuseKey("belongs in the config's notifications");
    else place.refuseKey(`unknown key: it is no ending, and no on_abort names it${suggest(name, used)}`);
  }
}
